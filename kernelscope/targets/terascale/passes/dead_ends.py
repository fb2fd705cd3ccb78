"""Let every path return. The back end crashes on a loop with no exit, and has no trap or ``unreachable``."""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, blocks, callee_name, instructions
from kernelscope.targets.terascale.passes.irreducible_flow import successors_of

NOTE = (
    "Some path of this kernel never returns: it loops for ever, traps, or has undefined behaviour such as a "
    "branch on an uninitialised variable, for which the optimiser removes the code. It is given a way out here."
)
_EQUAL = 32


def run(module: Module, kernel: Ref) -> bool:
    ends = [each for each in instructions(kernel) if llvm.IsAUnreachableInst(each) or callee_name(each) == "llvm.trap"]
    for end in ends:
        if llvm.IsAUnreachableInst(end):
            llvm.BuildRetVoid(module.before(end))
        llvm.InstructionEraseFromParent(end)
    endless = [block for block in _endless_blocks(kernel) if len(successors_of(block)) == 1]
    for number, block in enumerate(endless, 1):
        _add_exit(module, kernel, block, -number)
    return bool(ends or endless)


def _endless_blocks(kernel: Ref) -> list[Ref]:
    successors = {block: successors_of(block) for block in blocks(kernel)}
    returning = {block for block, targets in successors.items() if not targets}
    while more := {block for block, targets in successors.items() if targets & returning} - returning:
        returning |= more
    return [block for block in successors if block not in returning]


def _add_exit(module: Module, kernel: Ref, block: Ref, impossible: int) -> None:
    """Leave if the launch has an impossible number of groups. Each exit has its own, or LLVM would drop the repeats."""
    jump, way_out = llvm.GetBasicBlockTerminator(block), llvm.AppendBasicBlockInContext(module.context, kernel, b"")
    builder = module.before(jump)
    groups = module.call(module.intrinsic("llvm.r600.read.ngroups.z"))
    never = llvm.BuildICmp(builder, _EQUAL, groups, module.constant(impossible), b"")
    llvm.BuildCondBr(builder, never, way_out, llvm.GetSuccessor(jump, 0))
    llvm.InstructionEraseFromParent(jump)
    llvm.PositionBuilderAtEnd(builder, way_out)
    llvm.BuildRetVoid(builder)
