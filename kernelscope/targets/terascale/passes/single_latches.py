"""Keep each loop to one backward branch.

The back end removes an empty block in which several paths meet before they go round again, as after a
``continue``. It may then fail to structure the loop, and calls it irreducible. So this pass runs on kernels that
have failed, and marks such blocks with a call that generates no code.
"""

from collections import Counter

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.facts.preparing import successors
from kernelscope.ir.module import Module, blocks


def run(module: Module, kernel: Ref) -> bool:
    module.run_passes("function(loop-simplify)")
    entries = Counter(target for block in blocks(kernel) for target in successors(block))
    joins = [block for block in blocks(kernel) if entries[block] > 1 and len(successors(block)) == 1]
    for block in joins:
        module.before(llvm.GetBasicBlockTerminator(block))
        module.call(module.intrinsic("llvm.sideeffect"))
    return bool(joins)
