"""Parse what ``ptxas -v`` prints."""

import re
from dataclasses import dataclass

_ENTRY = re.compile(r"Compiling entry function '([^']+)' for '(\w+)'")
_FRAME = re.compile(r"(\d+) bytes stack frame, (\d+) bytes spill stores, (\d+) bytes spill loads")
_REGISTERS = re.compile(r"Used (\d+) registers(.*)")
_SHARED = re.compile(r"(\d+)(?:\+(\d+))? bytes smem")
_STACK = re.compile(r"(\d+) bytes cumulative stack size")


@dataclass(frozen=True)
class Usage:
    """What one kernel uses, with the functions that it calls. Spills are bytes, summed over the instructions."""

    processor: str
    registers: int
    shared_bytes: int
    stack_bytes: int | None
    spill_store_bytes: int | None
    spill_load_bytes: int | None


def parse_log(log: str) -> list[tuple[str, Usage]]:
    """Each kernel's name and usage. A kernel whose report is cut short is left out."""
    _, *parts = _ENTRY.split(log)
    kernels = []
    for name, processor, text in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        if used := _REGISTERS.search(text):
            frames = [tuple(map(int, frame)) for frame in _FRAME.findall(text)]
            shared, stack = _SHARED.search(used[2]), _STACK.search(used[2])
            usage = Usage(
                processor,
                registers=int(used[1]),
                shared_bytes=sum(int(part or 0) for part in shared.groups()) if shared else 0,
                stack_bytes=int(stack[1]) if stack else frames[0][0] if frames else None,
                spill_store_bytes=sum(frame[1] for frame in frames) if frames else None,
                spill_load_bytes=sum(frame[2] for frame in frames) if frames else None,
            )
            kernels.append((name, usage))
    return kernels
