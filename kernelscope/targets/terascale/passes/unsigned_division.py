"""Keep an unsigned division of a small negative number out of the back end's short cut.

It divides in floating point when both operands have nine equal bits at the top. That is right for zeros. But
ones, as in ``(uint)some_short``, mean a number near 2**32, and the result is wrong.
"""

from enum import IntEnum

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, instructions, lanes, operands
from kernelscope.targets.terascale.passes.opaque import unknown_zero

# LLVMOpcode
_UDIV, _SDIV, _UREM, _SREM, _SUB, _SHL, _LSHR, _ASHR, _AND = 14, 15, 17, 18, 10, 20, 21, 22, 23
_LOAD, _ZEXT, _SEXT, _CALL, _SELECT, _EXTRACT = 27, 31, 32, 45, 46, 50
_DEPTH = 6  # as far as LLVM looks
_NARROW_LIMIT = 1 << 23


class _Top(IntEnum):
    """What LLVM may be able to tell about the top bits of a value."""

    ZEROS = 0
    ALIKE = 1
    NOTHING = 2


def run(module: Module, kernel: Ref) -> bool:
    divisions = [each for each in instructions(kernel) if _is_at_risk(module, each)]
    for division in divisions:
        builder, dividend = module.before(division), llvm.GetOperand(division, 0)
        zero = llvm.BuildShl(builder, unknown_zero(module, builder), module.constant(31), b"")
        if lanes(division) > 1:
            vector = llvm.GetPoison(llvm.TypeOf(division))
            for lane in range(lanes(division)):
                vector = llvm.BuildInsertElement(builder, vector, zero, module.constant(lane), b"")
            zero = vector
        llvm.SetOperand(division, 0, llvm.BuildXor(builder, dividend, zero, b""))
    return bool(divisions)


def _is_at_risk(module: Module, instruction: Ref) -> bool:
    if llvm.GetInstructionOpcode(instruction) not in (_UDIV, _UREM) or llvm.IsAConstant(
        llvm.GetOperand(instruction, 1)
    ):
        return False
    kind = llvm.TypeOf(instruction)
    element = llvm.GetElementType(kind) if lanes(instruction) > 1 else kind
    return element == module.integer() and max(_top(each, _DEPTH) for each in operands(instruction)) == _Top.ALIKE


def _top(value: Ref, depth: int) -> _Top:
    """Errs towards ``ALIKE``."""
    if llvm.IsAConstantInt(value):
        number = llvm.ConstIntGetSExtValue(value)
        return _Top.NOTHING if abs(number) > _NARROW_LIMIT else _Top(number < 0)
    if llvm.IsAConstant(value):
        return _Top.ZEROS if llvm.IsUndef(value) else _Top.ALIKE
    if not depth or not llvm.IsAInstruction(value):
        return _Top.NOTHING
    opcode, inputs = llvm.GetInstructionOpcode(value), operands(value)
    if opcode == _LOAD:
        return _Top.NOTHING
    if opcode in (_ZEXT, _LSHR, _UDIV, _UREM):
        return _Top.ZEROS
    if opcode in (_SEXT, _ASHR, _SDIV, _SREM):
        return _Top.ALIKE
    parts = {_CALL: inputs[:-1], _SELECT: inputs[1:], _SHL: inputs[:1], _EXTRACT: inputs[:1]}.get(opcode, inputs)
    tops = [_top(each, depth - 1) for each in parts] or [_Top.ZEROS]
    if opcode == _AND and _Top.ZEROS in tops:
        return _Top.ZEROS
    if opcode == _CALL and _Top.NOTHING in tops:  # a clamp or a count of bits narrows anything
        return _Top.ALIKE if _Top.ALIKE in tops else _Top.ZEROS
    return max(*tops, _Top.ALIKE if opcode == _SUB else _Top.ZEROS)
