"""Hide where the elements of a new vector come from, at one instruction for each.

If they come unchanged from a shorter vector, the back end rebuilds the ``insert_subvector`` that it cannot
select, even from scalar code. This is the last resort, for kernels on which splitting vectors was not enough.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, address_space, instructions, lanes
from kernelscope.targets.terascale.passes.opaque import unknown_zero

_WORD, _BITCAST = 4, 41


def run(module: Module, kernel: Ref) -> bool:
    stores = [(each, 0) for each in instructions(kernel) if llvm.IsAStoreInst(each)]  # it joins these into vectors
    inserts = [(each, 1) for each in instructions(kernel) if llvm.IsAInsertElementInst(each)]
    uses = [(user, index) for user, index in stores + inserts if _is_copied_word(module, llvm.GetOperand(user, index))]
    for user, index in uses:
        builder, value = module.before(user), llvm.GetOperand(user, index)
        bits = llvm.BuildBitCast(builder, value, module.integer(), b"")
        hidden = llvm.BuildOr(builder, bits, unknown_zero(module, builder), b"")
        llvm.SetOperand(user, index, llvm.BuildBitCast(builder, hidden, llvm.TypeOf(value), b""))
    return bool(uses)


def _is_copied_word(module: Module, value: Ref) -> bool:
    if lanes(value) > 1 or address_space(value) is not None or module.size_of(llvm.TypeOf(value)) != _WORD:
        return False
    while llvm.IsAInstruction(value) and llvm.GetInstructionOpcode(value) == _BITCAST:
        value = llvm.GetOperand(value, 0)
    return bool(llvm.IsAExtractElementInst(value) or llvm.IsALoadInst(value))
