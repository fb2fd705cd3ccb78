"""Split vector operations into scalars, which the back end would do later, if it got that far.

It cannot select some changes of a vector's length (``insert_subvector``, ``concat_vectors``). Which ones arise
is decided deep inside it, so this pass runs on every kernel that has been expanded with support code.
Any other kernel that fails is split by ``unaligned_vectors``, which does this too.
"""

from kernelscope.ir.capi import Ref
from kernelscope.ir.module import Module, instructions, lanes


def run(module: Module, kernel: Ref) -> bool:
    if all(lanes(instruction) == 1 for instruction in instructions(kernel)):
        return False
    module.run_passes("function(scalarizer,instsimplify,early-cse,dce)")
    return True
