"""Give every loop a single entry. For a ``goto`` into a loop, the back end generates wrong code without a word."""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, blocks

NOTE = "A loop with several entries is given a single one, at some cost in branches. Bare clang's code for it is wrong."


def run(module: Module, kernel: Ref) -> bool:
    if _is_reducible(kernel):
        return False
    module.run_passes("function(lower-switch,fix-irreducible,unify-loop-exits)")
    return True


def _is_reducible(kernel: Ref) -> bool:
    """Whether the graph shrinks to its entry, as blocks with one predecessor are merged into it."""
    entry, *others = blocks(kernel)
    successors = {block: successors_of(block) for block in (entry, *others)}
    predecessors: dict[Ref, set[Ref]] = {block: set() for block in successors}
    for block, targets in successors.items():
        for target in targets:
            predecessors[target].add(block)
    pending, left = list(others), set(others)
    while pending:
        block = pending.pop()
        if block in left and len(sources := predecessors[block] - {block}) <= 1:
            left.remove(block)
            for target in successors[block] - {block}:
                predecessors[target] = predecessors[target] - {block} | sources
                pending.append(target)
            for source in sources:
                successors[source] = (successors[source] | successors[block]) - {block}
    return not left


def successors_of(block: Ref) -> set[Ref]:
    last = llvm.GetBasicBlockTerminator(block)
    return {llvm.GetSuccessor(last, index) for index in range(llvm.GetNumSuccessors(last))}
