// The buffer behind printf, for passes/printing.py. runtime_abi.py has its layout, and sets PRINTF_BASE and PRINTF_BYTES.

// Room for a record, or null if the buffer is full.
global uint *__printf_reserve(uint bytes) {
    uint start = sizeof(uint) + atomic_add((volatile global uint *)PRINTF_BASE, bytes);
    return start <= PRINTF_BYTES - bytes ? (global uint *)(PRINTF_BASE + start) : 0;
}

void __printf_put(global uint *record, uint index, uint word) {
    if (record) record[index] = word;
}

int __printf_result(global uint *record) { return record ? 0 : -1; }
