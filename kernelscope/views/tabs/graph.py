"""The control-flow graph: blocks in the order of the code, jumps forward on the right and back on the left."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from kernelscope.analysis.flow import BasicBlock
from kernelscope.results.kernel import KernelResult
from kernelscope.views.markup import fill
from kernelscope.views.overview import count

TITLE = "Control flow"
BESIDE_SOURCE = True

MAX_BLOCKS = 300
_MAX_LANES = 12


@dataclass(frozen=True)
class _Node:
    block: BasicBlock
    lines: str
    scratch: int
    heading: str
    """Says so if the block is the entry of a loop."""


@dataclass(frozen=True)
class _Jump:
    """``lane`` counts outwards from the blocks."""

    origin: int
    target: int
    lane: int


def render(result: KernelResult) -> Markup:
    flow = result.flow
    blocks = flow.blocks[:MAX_BLOCKS]
    edges = [(number, after) for number, block in enumerate(blocks) for after in block.successors]
    edges = [(origin, target) for origin, target in edges if target < len(blocks)]
    headings = {
        entry: "irreducible loop" if len(loop.entries) > 1 else "loop" for loop in flow.loops for entry in loop.entries
    }
    return fill(
        "graph.html",
        nodes=[_node(result, block, headings.get(number, "")) for number, block in enumerate(blocks)],
        steps=[origin for origin, target in edges if target == origin + 1],
        forward=_in_lanes([(origin, target) for origin, target in edges if target > origin + 1]),
        backward=_in_lanes([(origin, target) for origin, target in edges if target <= origin]),
        caption=f"{count(len(flow.blocks), 'block')}, {count(len(flow.loops), 'loop')}",
        omitted=len(flow.blocks) - len(blocks),
    )


def _node(result: KernelResult, block: BasicBlock, heading: str) -> _Node:
    code = result.listing.code[block.start : block.stop]
    counts = Counter(each.line or 0 for each in code if each.line)
    lines = sorted(line for line, _ in counts.most_common(3))
    text = f"line{'s' if len(lines) > 1 else ''} {', '.join(map(str, lines))}" if lines else ""
    return _Node(block, text, sum(each.scratch is not None for each in code), heading)


def _in_lanes(edges: Sequence[tuple[int, int]]) -> list[_Jump]:
    """Short jumps take the inner lanes, and two that overlap take different ones while there are any."""
    taken: list[set[int]] = [set() for _ in range(_MAX_LANES)]
    jumps = []
    for origin, target in sorted(edges, key=lambda edge: abs(edge[0] - edge[1])):
        span = set(range(min(origin, target), max(origin, target) + 1))
        lane = next((lane for lane, blocks in enumerate(taken) if not blocks & span), _MAX_LANES - 1)
        taken[lane] |= span
        jumps.append(_Jump(origin, target, lane))
    return jumps
