"""Put the value that a global compare-and-exchange expects where Cayman looks for it.

Evergreen takes it from channel w, and Cayman from z. The back end fills only w. A typed store has four channels
that IR can fill, so one stands in for the atomic until the assembly is written. This runs after ``atomics``,
which leaves the atomic unused and addressed by word.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, address_space, instructions, operands
from kernelscope.targets.terascale.abi import GLOBAL_SPACE
from kernelscope.targets.terascale.cayman import COMPARE_EXCHANGE_RAT

NOTE = "The operands of atomic_cmpxchg are not where bare clang puts them, which is wrong for Cayman."
_X, _Z = 0, 2


def run(module: Module, kernel: Ref) -> bool:
    found = [each for each in instructions(kernel) if module.cpu == "cayman" and _is_global_exchange(each)]
    for atomic in found:
        builder, (pointer, expected, value) = module.before(atomic), operands(atomic)
        data = index = llvm.GetUndef(llvm.VectorType(module.integer(), 4))
        for channel, word in ((_X, value), (_Z, expected)):
            data = llvm.BuildInsertElement(builder, data, word, module.constant(channel), b"")
        address = llvm.BuildPtrToInt(builder, pointer, module.integer(), b"")
        index = llvm.BuildInsertElement(builder, index, address, module.constant(_X), b"")
        module.call(module.intrinsic("llvm.r600.rat.store.typed"), [data, index, module.constant(COMPARE_EXCHANGE_RAT)])
        llvm.InstructionEraseFromParent(atomic)
    return bool(found)


def _is_global_exchange(instruction: Ref) -> bool:
    if not llvm.IsAAtomicCmpXchgInst(instruction):
        return False
    pointer, expected, _ = operands(instruction)
    return address_space(pointer) == GLOBAL_SPACE and llvm.GetIntTypeWidth(llvm.TypeOf(expected)) == 32
