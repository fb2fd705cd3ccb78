"""Hide the address of constant data wherever it is used as a value, and not just read through.

The back end folds such an address into an instruction's literal, and crashes if the instruction has no
literal or already holds another address: when it is stored, or chosen by a select.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, address_space, instructions, operands

_CONSTANT_SPACE = 4


def run(module: Module, kernel: Ref) -> bool:
    changed = False
    has_data = any(address_space(variable) == _CONSTANT_SPACE for variable in module.globals())
    for instruction in instructions(kernel) if has_data else ():
        for index in _at_risk(instruction):
            llvm.SetOperand(instruction, index, _hidden(module, instruction, llvm.GetOperand(instruction, index)))
            changed = True
    return changed


def _at_risk(instruction: Ref) -> list[int]:
    if llvm.IsAStoreInst(instruction):
        return [0] * _is_address(llvm.GetOperand(instruction, 0))
    if llvm.IsAInsertElementInst(instruction):
        return [1] * _is_address(llvm.GetOperand(instruction, 1))
    if llvm.IsASelectInst(instruction) and all(map(_is_address, operands(instruction)[1:])):
        return [1, 2]
    return []


def _is_address(value: Ref) -> bool:
    if llvm.IsAConstantExpr(value):
        return any(map(_is_address, operands(value)))
    return bool(llvm.IsAGlobalVariable(value)) and address_space(value) == _CONSTANT_SPACE


def _hidden(module: Module, user: Ref, address: Ref) -> Ref:
    """The address plus a zero that LLVM cannot know: no launch has 2**31 groups along z."""
    builder, kind = module.before(user), llvm.TypeOf(address)
    zero = llvm.BuildLShr(builder, module.call(module.intrinsic("llvm.r600.read.ngroups.z")), module.constant(31), b"")
    is_pointer = address_space(address) is not None
    number = llvm.BuildPtrToInt(builder, address, module.integer(), b"") if is_pointer else address
    hidden: Ref = llvm.BuildAdd(builder, number, llvm.BuildIntCast2(builder, zero, llvm.TypeOf(number), 0, b""), b"")
    return llvm.BuildIntToPtr(builder, hidden, kind, b"") if is_pointer else hidden
