"""Choose the values that live in scratch memory between basic blocks.

Within a block the spiller looks ahead to each value's next use. Across blocks it cannot, so here the values
that cost least to keep in memory, with loops weighed by their depth, are put there until the rest fit.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass

from kernelscope.records.graphs import find_loops
from kernelscope.targets.terascale.scratch.mir import Function
from kernelscope.targets.terascale.scratch.pressure import BlockLiveness, Pressure, channels, peak

_TRIPS = 8  # assumed for every loop
_REMATERIALISE_COST = 0.05  # of a reload


@dataclass
class _Crowd:
    """A place with too many live values."""

    pressure: Pressure
    limit: int


def choose_spill_candidates(
    function: Function, liveness: Sequence[BlockLiveness], cheap: Container[int], limit: int
) -> set[int]:
    """The registers to keep in memory, so that the others need under ``limit`` GPRs where blocks meet."""
    weights = _weights(function)
    costs: dict[int, float] = defaultdict(float)
    for live, weight in zip(liveness, weights, strict=True):
        for register in (*live.read_first, *(live.written & live.exit)):
            costs[register] += weight * (_REMATERIALISE_COST if register in cheap else 1)
    crowds: dict[int, list[_Crowd]] = defaultdict(list)

    def consider(live: frozenset[int], candidates: frozenset[int], most: int) -> None:
        crowd = _Crowd(Pressure(function.classes, live), most)
        for register in candidates if crowd.pressure.gprs > most else ():
            crowds[register].append(crowd)

    for boundary in {each for live in liveness for each in (live.entry, live.exit)}:
        consider(boundary, boundary, limit - 1)  # one is left for the branch's condition
    for block, live, weight in zip(function.blocks, liveness, weights, strict=True):
        # A value that only passes through a crowded block would be stored and reloaded on each visit.
        passing = (live.entry & live.exit) - live.read_first - live.written
        cheaper = frozenset(register for register in passing if costs[register] <= 2 * weight)
        consider(peak(block, live, function.classes)[1], cheaper, limit)

    # Between equals, the value that is made first frees its register for longest.
    births: dict[int, int] = {}
    for position, operation in enumerate(function.operations()):
        for operand in operation.operands:
            births.setdefault(operand.register, position)

    def price(register: int) -> tuple[float, int]:
        return costs[register] / (len(channels(function.classes[register])) * len(crowds[register])), births[register]

    spill_candidates = set()
    for register in sorted(crowds, key=price):
        if any(crowd.pressure.is_eased_by(register, crowd.limit) for crowd in crowds[register]):
            spill_candidates.add(register)
            for crowd in crowds[register]:
                crowd.pressure.remove(register)
    return spill_candidates


def _weights(function: Function) -> list[float]:
    loops = find_loops([block.successors for block in function.blocks])
    depths = Counter(block for loop in loops for block in loop.blocks)
    return [float(_TRIPS ** depths[index]) for index in range(len(function.blocks))]
