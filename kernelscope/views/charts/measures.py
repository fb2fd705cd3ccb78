"""The columns that a report's chart draws: first the one that says which is fastest, then those that may say why."""

import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kernelscope.results.kernel import KernelResult
from kernelscope.views.charts.labels import GUESS
from kernelscope.views.table import field_named
from kernelscope.views.units import time_unit


@dataclass(frozen=True)
class Measure:
    """A column, shown times ``factor``. ``top`` is the most that it can be."""

    column: str
    title: str
    unit: str = ""
    factor: float = 1
    top: float | None = None

    @property
    def is_time(self) -> bool:
        return self.column == "est_seconds"

    def value(self, result: KernelResult | None) -> float | None:
        if result is None or (found := result.figures[self.column]) is None:
            return None
        value = float(found * self.factor)
        return round(value) if value >= 1000 or value.is_integer() else float(f"{value:.6g}")

    def is_guess(self, result: KernelResult | None) -> bool:
        return result is not None and field_named(self.column).is_guess(result)


_THROUGHPUT = Measure("throughput", "M items/s")
_CAUSES = (
    Measure("scratch_bytes", "Scratch", "bytes"),
    Measure("occupancy", "Occupancy", "%", 100, top=100),
    Measure("vgprs", "VGPRs", "registers"),
    Measure("alu", "ALU", "instructions"),
)


def speed(results: Iterable[KernelResult]) -> Measure | None:
    """Time, if the launches have a size: a variant may do more in each work-item. None if nothing is estimated."""
    times = [result.figures["est_seconds"] for result in results if result.figures["throughput"]]
    if not (times and all(times)):
        return _THROUGHPUT if times else None
    unit, size = time_unit(statistics.median_low(times))
    return Measure("est_seconds", f"Time ({unit})", factor=1 / size)


def causes(series: Sequence[Sequence[KernelResult | None]]) -> list[Measure]:
    """Those that change within one of the series."""
    return [each for each in _CAUSES if any(len({each.value(x) for x in row} - {None}) > 1 for row in series)]


def caption(speeds: Sequence[Measure], shown: Sequence[KernelResult], total: int, best: str = "") -> str:
    """``best`` is how the fastest looks, if that is not by being low or high."""
    parts = []
    if speeds:
        name, better = ("Time", "Less") if speeds[0].is_time else ("Throughput", "More")
        parts.append(f"{name} is by the model. {best or better} is faster.")
        parts += [f"{GUESS} marks assumed loop trips."] * any(map(speeds[0].is_guess, shown))
    parts += [f"{len(shown):,} of {total:,} builds; stats has them all."] * (len(shown) < total)
    return " ".join(parts)
