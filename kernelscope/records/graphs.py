"""The loops of a control-flow graph, whatever its nodes stand for."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Loop:
    """A cycle of blocks. It is irreducible if it has more than one entry; ``parent`` indexes the loops."""

    entries: tuple[int, ...]
    blocks: frozenset[int]
    parent: int | None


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
