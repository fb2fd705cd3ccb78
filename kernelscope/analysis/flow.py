"""The basic blocks and loops of a listing."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernelscope.records.listing import Instruction


@dataclass(frozen=True)
class Block:
    """Instructions ``start`` to ``stop``, less the last. ``depth`` counts the loops around it."""

    start: int
    stop: int
    successors: tuple[int, ...]
    depth: int


@dataclass(frozen=True)
class Loop:
    """A cycle of blocks. It is irreducible if it has more than one entry; ``parent`` indexes the loops."""

    entries: tuple[int, ...]
    blocks: frozenset[int]
    parent: int | None


@dataclass(frozen=True)
class Flow:
    """A control-flow graph. Block 0 is the entry, and a loop comes before those inside it."""

    blocks: tuple[Block, ...]
    loops: tuple[Loop, ...]


def control_flow(code: Sequence[Instruction]) -> Flow:
    leaders = {0}
    for index, instruction in enumerate(code):
        targets = [target for target in (instruction.target, *instruction.more_targets) if target is not None]
        leaders.update(targets)
        if targets or not instruction.falls_through:
            leaders.add(index + 1)
    starts = sorted(start for start in leaders if start < len(code))
    spans = list(zip(starts, [*starts[1:], len(code)], strict=False))
    number = {start: index for index, start in enumerate(starts)}
    successors = []
    for _, stop in spans:
        last = code[stop - 1]
        places = dict.fromkeys((stop if last.falls_through else None, last.target, *last.more_targets))
        successors.append(tuple(number[place] for place in places if place is not None and place in number))
    loops = find_loops(successors)
    depths = [0] * len(spans)
    for loop in loops:
        for block in loop.blocks:
            depths[block] += 1
    return Flow(
        tuple(Block(*span, after, depth) for span, after, depth in zip(spans, successors, depths, strict=True)), loops
    )


def find_loops(successors: Sequence[Sequence[int]]) -> tuple[Loop, ...]:
    """The loops of any graph whose entry is node 0: its cycles, then theirs once their entries are cut."""
    edges = [(block, after) for block, each in enumerate(successors) for after in each]
    if all(block < after for block, after in edges):
        return ()
    import networkx as nx  # slow to import, and most kernels have no loop

    graph: nx.DiGraph[int] = nx.DiGraph(edges)
    loops: list[Loop] = []
    pending: list[tuple[set[int], int | None]] = [(set(graph), None)]
    while pending:
        region, parent = pending.pop()
        for cycle in sorted(nx.strongly_connected_components(graph.subgraph(region)), key=min):
            if len(cycle) > 1 or graph.has_edge(min(cycle), min(cycle)):
                entries = {block for block in cycle if block == 0 or not set(graph.pred[block]) <= cycle} or {
                    min(cycle)
                }
                loops.append(Loop(tuple(sorted(entries)), frozenset(cycle), parent))
                pending.append((cycle - entries, len(loops) - 1))
    return tuple(loops)
