"""Give a loop that has no way out an exit which is never taken. The back end crashes on a loop without one."""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.facts.preparing import successors
from kernelscope.ir.module import Module, blocks
from kernelscope.targets.terascale.passes.opaque import unknown_truth

_NO_SUCCESSOR = 2


def run(module: Module, kernel: Ref) -> bool:
    if _trapped_latch(kernel) is None:
        return False
    module.run_passes("function(lower-switch)")
    while latch := _trapped_latch(kernel):
        _add_exit(module, kernel, llvm.GetBasicBlockTerminator(latch))
    module.run_passes("function(lower-switch,mergereturn)")
    return True


def _trapped_latch(kernel: Ref) -> Ref | None:
    """A block that jumps back, and from which no path ends."""
    order = {block: position for position, block in enumerate(blocks(kernel))}
    trapped = {block: set(successors(block)) for block in reversed(order)}
    shrinking = True
    while shrinking:
        shrinking = False
        for block, targets in list(trapped.items()):
            if not targets or not targets <= trapped.keys():
                del trapped[block]
                shrinking = True
    latches = (block for block, targets in trapped.items() if any(order[each] <= order[block] for each in targets))
    return next(latches, None)


def _add_exit(module: Module, kernel: Ref, branch: Ref) -> None:
    """A switch keeps the branch's edges, and adds the exit."""
    builder, count = module.before(branch), llvm.GetNumSuccessors(branch)
    choice = module.constant(0)
    if count > 1:
        choice = llvm.BuildSelect(builder, llvm.GetCondition(branch), choice, module.constant(1), b"")
    choice = llvm.BuildSelect(builder, unknown_truth(module, builder), choice, module.constant(_NO_SUCCESSOR), b"")
    way_out = llvm.AppendBasicBlockInContext(module.context, kernel, b"")
    switch = llvm.BuildSwitch(builder, choice, way_out, count)
    for index in range(count):
        llvm.AddCase(switch, module.constant(index), llvm.GetSuccessor(branch, index))
    llvm.InstructionEraseFromParent(branch)
    llvm.PositionBuilderAtEnd(builder, way_out)
    llvm.BuildRetVoid(builder)
