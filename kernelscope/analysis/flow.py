"""The basic blocks and loops of a listing."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernelscope.records.graphs import Loop, find_loops
from kernelscope.records.listing import Instruction


@dataclass(frozen=True)
class BasicBlock:
    """Instructions ``start`` to ``stop``, less the last. ``depth`` counts the loops around it."""

    start: int
    stop: int
    successors: tuple[int, ...]
    depth: int


@dataclass(frozen=True)
class Flow:
    """A control-flow graph. Block 0 is the entry, and a loop comes before those inside it."""

    blocks: tuple[BasicBlock, ...]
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
        tuple(BasicBlock(*span, after, depth) for span, after, depth in zip(spans, successors, depths, strict=True)),
        loops,
    )
