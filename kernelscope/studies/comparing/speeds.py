"""What the model can honestly say of one side's speed against another's. Pairs and splits both ask here."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from kernelscope.analysis.cost.scenario import FEWEST_TRIPS
from kernelscope.results.kernel import KernelResult
from kernelscope.results.margins import MARGIN_TYPES, margin_record
from kernelscope.studies.comparing.trips import Rows, assumed_in, is_one_kernel, mismatch, with_one_long
from kernelscope.targets.accuracy import TOO_CLOSE, ModelAccuracy, least_accurate

ON_TRIPS = "depends on trips"
CLEAR = ("faster", "slower")
SPEED_TYPES = MARGIN_TYPES | {
    "assumes_trips": "bool",
    "speedup_low": "Float64",
    "speedup_high": "Float64",
    "note": "string",
}

_MAX_APART = 4  # assumptions that are also varied one by one
_GROWS = 1.001  # from the assumed trips to many, if the time has a slope that can be followed further


@dataclass(frozen=True, eq=False)
class Speed:
    """Each side is one launch, or several in turn with ``gaps`` seconds between them in all."""

    before: Rows
    after: Rows
    gaps: tuple[float, float] = (0, 0)
    is_equivalent: bool = False
    """Whether the sides are known to do the same work in the same loops."""
    names: tuple[str, str] = ("the baseline", "the other side")

    @property
    def accuracy(self) -> ModelAccuracy:
        return least_accurate(row.accuracy for row in self._rows)

    @cached_property
    def ratio(self) -> float | None:
        """Of the times, as the column has them, if both have a global size; else of the throughputs."""
        return self._ratio("throughput") if self._is_estimated else None

    @cached_property
    def kernel_ratio(self) -> float | None:
        """The same without the overhead of launching."""
        if not self._is_estimated:
            return None
        return self._running(self.before, "throughput") / self._running(self.after, "throughput")

    @property
    def speedup(self) -> float | None:
        """``ratio``, unless assumed trips make it meaningless."""
        return None if self.verdict == ON_TRIPS else self.ratio

    @cached_property
    def verdict(self) -> str:
        if self.mismatch or (self.span and tuple(map(self.accuracy.verdict, self.span)) == ("slower", "faster")):
            return ON_TRIPS
        return self.accuracy.verdict(self.ratio)

    @property
    def assumes_trips(self) -> bool:
        return self._is_estimated and any(row.assumes_trips for row in self._rows)

    @cached_property
    def mismatch(self) -> str | None:
        """Why the two sides' assumed trips do not mean the same."""
        return mismatch(self.before, self.after, is_equivalent=self.is_equivalent) if self.assumes_trips else None

    @cached_property
    def span(self) -> tuple[float, float] | None:
        """The least and the greatest speed-up that other trips give; None if none are assumed, or none would do."""
        if not self.assumes_trips or self.mismatch:
            return None
        ratios = [*map(self._ratio, ("throughput", "throughput_low", "throughput_high")), *self._extremes()]
        return min(ratios), max(ratios)

    @property
    def hidden(self) -> float | None:
        """The speed-up of the kernel alone, if that is clear and the overhead of launching hides it."""
        is_hidden = self.verdict == TOO_CLOSE and self.accuracy.verdict(self.kernel_ratio) in CLEAR
        return self.kernel_ratio if is_hidden else None

    @property
    def doubt(self) -> str:
        """Why the verdict depends on trips."""
        return self.mismatch or "some counts make it faster, and others slower"

    @property
    def note(self) -> str:
        """What stands in the way of a plain verdict, and the next step. Empty if nothing does."""
        sentences = []
        if self.hidden:
            share = self._overhead(self.after) / self._seconds(1, "throughput")
            sentences.append(hidden_note(self.hidden, share))
        if self.mismatch:
            sentences.append(f"There is no telling which is faster: {self.mismatch}.")
        elif self.span:
            low, high = map(worded, self.span)
            reach = low if low == high else f"between {low} and {high}"
            sentences.append(f"Loop trips are assumed. From {FEWEST_TRIPS} trips up, it is {reach}.")
        return " ".join([*sentences, *[f"Give {self.wanted}."] * self.assumes_trips])

    @property
    def wanted(self) -> str:
        """The options that would settle the trips."""
        old, new = (" ".join(dict.fromkeys(assumed_in(rows).options)) for rows in (self.before, self.after))
        if old == new or (self.mismatch is None and self.before[0].source == self.after[0].source):
            options = " ".join(dict.fromkeys(assumed_in(self._rows).options))
            return f"{options} to each side, with its own count" if self.mismatch else options
        sides = zip((old, new), self.names, strict=True)
        return ", and ".join(f"{options} to {side}" for options, side in sides if options)

    @property
    def record(self) -> dict[str, Any]:
        """The columns of ``SPEED_TYPES``."""
        low, high = self.span or (None, None)
        trips = {"assumes_trips": self.assumes_trips, "speedup_low": low, "speedup_high": high}
        return margin_record(self.accuracy, self.ratio) | trips | {"note": self.note or None}

    @property
    def _rows(self) -> tuple[KernelResult, ...]:
        return (*self.before, *self.after)

    @cached_property
    def _is_estimated(self) -> bool:
        return all(row.figures["throughput"] for row in self._rows)

    @cached_property
    def _is_sized(self) -> bool:
        return all(row.work_items for row in self._rows)

    def _extremes(self) -> Iterator[float]:
        """The speed-up with endless trips, and with each assumption alone being long."""
        usual, long = (
            [self._running(rows, figure) for rows in (self.before, self.after)]
            for figure in ("throughput", "throughput_low")
        )
        if all(many > _GROWS * few for few, many in zip(usual, long, strict=True)):
            yield (long[0] - usual[0]) / (long[1] - usual[1])
        count = len(assumed_in(self.before))
        # A sweep has too many rows to model each several times more.
        if 1 < count == len(assumed_in(self.after)) <= _MAX_APART and not is_one_kernel(self.before, self.after):
            others = (
                Speed(with_one_long(self.before, x), with_one_long(self.after, x), self.gaps) for x in range(count)
            )
            yield from filter(None, (each.ratio for each in others))

    def _ratio(self, figure: str) -> float:
        return self._seconds(0, figure) / self._seconds(1, figure)

    def _seconds(self, side: int, figure: str) -> float:
        rows = (self.before, self.after)[side]
        return self._running(rows, figure) + self._overhead(rows) + self.gaps[side]

    def _running(self, rows: Rows, figure: str) -> float:
        """Seconds in the kernels, at the throughput of a column. Without sizes, those of one work-item."""
        return math.fsum(
            (row.work_items or 1 if self._is_sized else 1) / 1e6 / (row.figures[figure] or row.figures["throughput"])
            for row in rows
        )

    def _overhead(self, rows: Rows) -> float:
        if not all(row.figures["est_seconds"] for row in self._rows):
            return 0
        return math.fsum(row.figures["est_seconds"] for row in rows) - self._running(rows, "throughput")


def hidden_note(speedup: float, share: float) -> str:
    """For a change in a kernel's own speed that a launch does not show, as its overhead has that share of the time."""
    return (
        f"Without launch overhead it would be {worded(speedup)}, but launching takes {share:.0%} of the time: "
        "give each launch more work."
    )


def times(factor: float) -> str:
    return f"{factor:,.0f}x" if factor >= 20 else f"{factor:.1f}x" if factor >= 2 else f"{factor:.2f}x"


def worded(speedup: float) -> str:
    """Such as "3.1x faster"."""
    if round(speedup, 2) == 1:
        return "as fast"
    return f"{times(speedup)} faster" if speedup > 1 else f"{times(1 / speedup)} slower"
