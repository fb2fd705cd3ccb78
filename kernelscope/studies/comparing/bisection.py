"""Find the cliffs of a numeric sweep without building every point."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from kernelscope.errors import ArgumentError
from kernelscope.records.builds import Entry
from kernelscope.records.launch import Launches
from kernelscope.results.building import Point
from kernelscope.results.kernel import KernelResult, kernel_results
from kernelscope.studies.comparing.jumps import find_jumps, numeric_axes

_SEEDS = 5
_SEARCHES = 3  # each line may spend the builds of this many full bisections, its seeds included


@dataclass
class _Series:
    """One device and one choice of the other axes. ``built`` and ``focus`` are by index into ``places``."""

    axis: str
    places: list[Point]
    built: dict[int, Entry] = field(default_factory=dict)
    results: Sequence[KernelResult] = ()
    focus: tuple[int, int] | None = None

    @property
    def budget(self) -> int:
        return max(_SEARCHES * _halvings(len(self.places)) + 1, _SEEDS)

    def add(self, index: int, entry: Entry, launch: Launches) -> None:
        self.built[index] = entry
        self.results = kernel_results(list(self.built.values()), launch, uses_cache=True)

    def wanted(self) -> list[int]:
        """The points to build next; none when the search is over."""
        if not self.built:
            return sorted({round(seed * (len(self.places) - 1) / (_SEEDS - 1)) for seed in range(_SEEDS)})
        indices = {entry.variant: index for index, entry in self.built.items()}
        jumps = find_jumps(self.results, self.axis, allow_proportion=False)
        spans = [(indices[jump.before.variant], indices[jump.after.variant]) for jump in jumps]
        # A search is seen through to its end, and none is begun that the budget could not finish.
        if self.focus:
            start, stop = self.focus
            pursued = [span for span in spans if start <= span[0] < stop][:1]
            spans = pursued + spans
        left = self.budget - len(self.built)
        self.focus = next((span for span in spans if 0 < _halvings(span[1] - span[0]) <= left), None)
        return [sum(self.focus) // 2] if self.focus else []


def bisect(
    points: Sequence[Point],
    launch: Launches,
    build: Callable[[Sequence[Point]], Sequence[Entry]],
) -> list[Entry]:
    """Build as few of the variants as it takes to pin down the greatest jumps along the longest numeric axis."""
    axes = numeric_axes(variant for _, variant in points)
    if not axes:
        raise ArgumentError("Bisection needs a sweep over numbers, such as N=1..512.")
    axis = axes[0]
    devices = list(dict.fromkeys(device for device, _ in points))
    lines: dict[Point, _Series] = {}
    for device, variant in sorted(points, key=lambda each: (devices.index(each[0]), float(each[1].get(axis) or 0))):
        lines.setdefault((device, variant.without(axis)), _Series(axis, [])).places.append((device, variant))
    searching = list(lines.values())
    while wanted := [(line, index) for line in searching for index in line.wanted()]:
        entries = build([line.places[index] for line, index in wanted])
        for (line, index), entry in zip(wanted, entries, strict=True):
            line.add(index, entry, launch)
        searching = list({id(line): line for line, _ in wanted}.values())
    return [line.built[index] for line in lines.values() for index in sorted(line.built)]


def _halvings(length: int) -> int:
    return math.ceil(math.log2(length))
