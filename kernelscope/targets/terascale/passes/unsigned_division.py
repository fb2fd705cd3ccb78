"""Keep an unsigned division of a small negative number out of the back end's short cut.

It divides in floating point when both operands have nine equal bits at the top. That is right for zeros. But
ones, as in ``(uint)some_short``, mean a number near 2**32, and the result is wrong.
"""

from enum import IntEnum

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.facts.slicing import opcode_of
from kernelscope.ir.module import Module, instructions, lanes, operands
from kernelscope.targets.terascale.passes.opaque import unknown_zero

NOTE = "An unsigned division is done in full. Bare clang's code may be shorter, and wrong for operands near 2**32."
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
    if opcode_of(instruction) not in ("udiv", "urem") or llvm.IsAConstant(llvm.GetOperand(instruction, 1)):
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
    opcode, inputs = opcode_of(value), operands(value)
    if opcode == "load":
        return _Top.NOTHING
    if opcode in ("zext", "lshr", "udiv", "urem"):
        return _Top.ZEROS
    if opcode in ("sext", "ashr", "sdiv", "srem"):
        return _Top.ALIKE
    parts = {"call": inputs[:-1], "select": inputs[1:], "shl": inputs[:1], "extractelement": inputs[:1]}.get(
        opcode, inputs
    )
    tops = [_top(each, depth - 1) for each in parts] or [_Top.ZEROS]
    if opcode == "and" and _Top.ZEROS in tops:
        return _Top.ZEROS
    if opcode == "call" and _Top.NOTHING in tops:  # a clamp or a count of bits narrows anything
        return _Top.ALIKE if _Top.ALIKE in tops else _Top.ZEROS
    return max(*tops, _Top.ALIKE if opcode == "sub" else _Top.ZEROS)
