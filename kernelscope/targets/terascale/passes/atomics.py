"""Make atomics selectable, and right.

The back end aborts on a global atomic whose result is used, has no ``inc``, ``dec`` or float exchange, and
gives a global atomic a byte address where the hardware takes the index of a word.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, address_space, instructions, replace
from kernelscope.targets.terascale.runtime_abi import ATOMIC_RETURN
from kernelscope.targets.terascale.waits import AFTER_ATOMIC, build_wait

NOTE = "Each global atomic has a shift that bare clang's code lacks: LLVM gives it a byte address, not a word's index."
_GLOBAL, _EQUAL = 1, 32
_EXCHANGE, _ADD, _SUBTRACT, _INCREMENT, _DECREMENT = 0, 1, 2, 15, 16  # LLVMAtomicRMWBinOp
_WITHOUT_WRAP = {_INCREMENT: _ADD, _DECREMENT: _SUBTRACT}


def run(module: Module, kernel: Ref) -> bool:
    """Returns whether there was a global atomic. A local one is at most respelt, which needs no note."""
    found = [each for each in instructions(kernel) if llvm.IsAAtomicRMWInst(each) or llvm.IsAAtomicCmpXchgInst(each)]
    has_global = any(address_space(llvm.GetOperand(each, 0)) == _GLOBAL for each in found)
    for atomic in found:
        if llvm.IsAAtomicRMWInst(atomic):
            atomic = _in_plain_form(module, atomic)
        if address_space(llvm.GetOperand(atomic, 0)) == _GLOBAL:
            _address_by_word(module, atomic)
            if llvm.GetFirstUse(atomic):
                _fetch_result(module, atomic)
    return has_global


def _in_plain_form(module: Module, atomic: Ref) -> Ref:
    operation, value = llvm.GetAtomicRMWBinOp(atomic), llvm.GetOperand(atomic, 1)
    if operation in _WITHOUT_WRAP and value == module.constant(-1):
        llvm.SetAtomicRMWBinOp(atomic, _WITHOUT_WRAP[operation])
        llvm.SetOperand(atomic, 1, module.constant(1))
    elif operation == _EXCHANGE and llvm.TypeOf(value) == llvm.FloatTypeInContext(module.context):
        builder = module.before(atomic)
        bits = llvm.BuildBitCast(builder, value, module.integer(), b"")
        exchange: Ref = llvm.BuildAtomicRMW(
            builder, _EXCHANGE, llvm.GetOperand(atomic, 0), bits, llvm.GetOrdering(atomic), 0
        )
        if llvm.GetFirstUse(atomic):
            replace(atomic, llvm.BuildBitCast(builder, exchange, llvm.TypeOf(value), b""))
        else:
            llvm.InstructionEraseFromParent(atomic)
        return exchange
    return atomic


def _address_by_word(module: Module, atomic: Ref) -> None:
    builder, pointer = module.before(atomic), llvm.GetOperand(atomic, 0)
    index = llvm.BuildLShr(
        builder, llvm.BuildPtrToInt(builder, pointer, module.integer(), b""), module.constant(2), b""
    )
    llvm.SetOperand(atomic, 0, llvm.BuildIntToPtr(builder, index, llvm.TypeOf(pointer), b""))
    llvm.SetVolatile(atomic, 1)  # the pointer no longer tells what it may touch


def _fetch_result(module: Module, atomic: Ref) -> None:
    """Leave the atomic unused, wait for it, and read the old value from the return buffer."""
    builder = module.before(llvm.GetNextInstruction(atomic))
    llvm.SetCurrentDebugLocation2(builder, llvm.InstructionGetDebugLoc(atomic))
    build_wait(module, AFTER_ATOMIC)
    slot = llvm.ConstIntToPtr(module.constant(ATOMIC_RETURN), llvm.TypeOf(llvm.GetOperand(atomic, 0)))
    result = old = llvm.BuildLoad2(builder, module.integer(), slot, b"")
    llvm.SetVolatile(old, 1)
    if llvm.IsAAtomicCmpXchgInst(atomic):
        swapped = llvm.BuildICmp(builder, _EQUAL, old, llvm.GetOperand(atomic, 1), b"")
        result = llvm.BuildInsertValue(builder, llvm.GetPoison(llvm.TypeOf(atomic)), old, 0, b"")
        result = llvm.BuildInsertValue(builder, result, swapped, 1, b"")
    llvm.ReplaceAllUsesWith(atomic, result)
