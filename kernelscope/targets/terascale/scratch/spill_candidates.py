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


class CandidateChooser:
    """``cheap`` has the values that can be rematerialised."""

    def __init__(self, function: Function, liveness: Sequence[BlockLiveness], cheap: Container[int]) -> None:
        self._classes, weights = function.classes, _weights(function)
        self._costs: dict[int, float] = defaultdict(float)
        for live, weight in zip(liveness, weights, strict=True):
            for register in (*live.read_first, *(live.written & live.exit)):
                self._costs[register] += weight * (_REMATERIALISE_COST if register in cheap else 1)
        # The values that are live somewhere, those of them that may go, and the GPRs to leave for a branch's condition.
        self._points = [(each, each, 1) for each in {each for live in liveness for each in (live.entry, live.exit)}]
        for block, live, weight in zip(function.blocks, liveness, weights, strict=True):
            # A value that only passes through a crowded block would be stored and reloaded on each visit.
            passing = (live.entry & live.exit) - live.read_first - live.written
            cheaper = frozenset(register for register in passing if self._costs[register] <= 2 * weight)
            self._points.append((peak(block, live, function.classes)[1], cheaper, 0))
        # Between equals, the value that is made first frees its register for longest.
        self._births: dict[int, int] = {}
        for position, operation in enumerate(function.operations()):
            for operand in operation.operands:
                self._births.setdefault(operand.register, position)

    def choose(self, limit: int) -> set[int]:
        """The registers to keep in memory, so that the others need under ``limit`` GPRs where blocks meet."""
        crowds: dict[int, list[_Crowd]] = defaultdict(list)
        for live, candidates, spare in self._points:
            crowd = _Crowd(Pressure(self._classes, live), limit - spare)
            for register in candidates if crowd.pressure.gprs > crowd.limit else ():
                crowds[register].append(crowd)

        def price(register: int) -> tuple[float, int]:
            eased = len(channels(self._classes[register])) * len(crowds[register])
            return self._costs[register] / eased, self._births[register]

        chosen = set()
        for register in sorted(crowds, key=price):
            if any(crowd.pressure.is_eased_by(register, crowd.limit) for crowd in crowds[register]):
                chosen.add(register)
                for crowd in crowds[register]:
                    crowd.pressure.remove(register)
        return chosen


def _weights(function: Function) -> list[float]:
    loops = find_loops([block.successors for block in function.blocks])
    depths = Counter(block for loop in loops for block in loop.blocks)
    return [float(_TRIPS ** depths[index]) for index in range(len(function.blocks))]
