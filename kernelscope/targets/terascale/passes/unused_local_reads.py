"""Drop the volatile reads of local memory that nothing uses. The back end crashes on a read with no result."""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, address_space, instructions

_LOCAL_SPACE, _WORD = 3, 4


def run(module: Module, kernel: Ref) -> bool:
    loads = [each for each in instructions(kernel) if llvm.IsALoadInst(each) and llvm.GetVolatile(each)]
    changed = False
    for load in (each for each in loads if address_space(llvm.GetOperand(each, 0)) == _LOCAL_SPACE):
        # A wide load is read word by word, and some of its words may be unused.
        if not llvm.GetFirstUse(load) or module.size_of(llvm.TypeOf(load)) > _WORD:
            llvm.SetVolatile(load, 0)
            changed = True
    return changed
