"""The result of a simulation: the outputs, and what was executed where."""

from collections import defaultdict
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from kernelscope.records.builds import BuiltKernel
from kernelscope.records.display import Displayable
from kernelscope.records.listing import Listing


@dataclass
class BranchTally:
    """Work-items that entered the code under a branch, and wavefronts that went both ways."""

    taken: int = 0
    divergent: int = 0


@dataclass
class Tally:
    """Totals over the simulated work-items. Lists and keys follow the positions in ``Listing.code``."""

    lanes: list[int]
    """Executions by work-items."""
    waves: list[int]
    """Executions by wavefronts."""
    branches: defaultdict[int, BranchTally] = field(default_factory=lambda: defaultdict(BranchTally))
    longest_loops: defaultdict[int, int] = field(default_factory=lambda: defaultdict(int))


@dataclass(frozen=True)
class LoopSpan:
    """The first and last instruction of a loop, and the line of its statement."""

    start: int
    end: int
    line: int | None
    unrolled: int | None


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Displayable):
    """One simulated launch. Counts are means for each work-item, over those that were simulated."""

    row: BuiltKernel
    listing: Listing
    outputs: dict[str, NDArray[Any]]
    """Every buffer and image after the launch, by argument name, in the shape and type that it came in."""
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    work_items: int
    """How many were simulated."""
    tally: Tally
    loop_spans: tuple[LoopSpan, ...]
    branch_lines: dict[int, int | None]
    printed: str = ""
    """What ``printf`` wrote."""
    notes: tuple[str, ...] = ()
    """What a reader must know so as not to be misled by the outputs or the counts."""

    @property
    def sampled(self) -> bool:
        """Whether only some work-groups ran, so that the outputs are incomplete."""
        return bool(self.work_items < np.prod(self.global_size, dtype=np.int64))

    @cached_property
    def executions(self) -> NDArray[np.float64]:
        """How often a work-item executed each instruction of the listing."""
        return np.array([total / self.work_items for total in self.tally.lanes])

    @cached_property
    def counts(self) -> dict[str, float]:
        """What a work-item executed. As in ``stats``, ``alu`` is bundles, and fetches and writes include scratch."""
        return {str(name): round(float(total), 9) for name, total in self._work.sum().items()}

    @cached_property
    def instructions(self) -> pd.DataFrame:
        """The listing, with executions by a work-item, and the share of a wavefront's lanes that were active."""
        return self.listing.instructions.assign(executions=self.executions, active=self._active(self._totals))

    @cached_property
    def lines(self) -> pd.DataFrame:
        """``counts`` for each source line. A bundle is shared among the lines of its operations."""
        table = pd.concat([self._work, self._totals], axis=1).assign(line=self.listing.instructions["line"])
        table = table.groupby("line", dropna=False).sum()
        return table.assign(active=self._active(table)).drop(columns=["lanes", "waves"]).reset_index()

    @cached_property
    def loops(self) -> pd.DataFrame:
        """Each loop of the ISA: how often a work-item entered it, and the mean and most trips for an entry.

        ``wave_trips`` is the mean for a wavefront, which stays until its last work-item is done. Where the
        compiler unrolled the loop, one trip is ``unrolled`` trips of the source.
        """
        lanes, waves = self.tally.lanes, self.tally.waves
        rows = [
            (
                loop.start,
                loop.line,
                lanes[loop.start] / self.work_items,
                _ratio(lanes[loop.end], lanes[loop.start]),
                self.tally.longest_loops.get(loop.start),
                _ratio(waves[loop.end], waves[loop.start]),
                loop.unrolled,
            )
            for loop in self.loop_spans
        ]
        return _table(
            rows, entries="float64", trips="float64", max_trips="Int64", wave_trips="float64", unrolled="Int64"
        )

    @cached_property
    def branches(self) -> pd.DataFrame:
        """Each branch of the ISA, with the mean active lanes of the wavefronts that reached it.

        ``taken`` is the share of those lanes that ran the code under it, and ``divergent`` the share of those
        wavefronts that went both ways.
        """
        rows = []
        for index, line in self.branch_lines.items():
            lanes, waves, branch = self.tally.lanes[index], self.tally.waves[index], self.tally.branches[index]
            shares = _ratio(lanes, waves), _ratio(branch.taken, lanes), _ratio(branch.divergent, waves)
            rows.append((index, line, lanes / self.work_items, *shares))
        return _table(rows, executions="float64", active_lanes="float64", taken="float64", divergent="float64")

    @cached_property
    def _totals(self) -> pd.DataFrame:
        return pd.DataFrame({"lanes": self.tally.lanes, "waves": self.tally.waves})

    def _active(self, totals: pd.DataFrame) -> "pd.Series[float]":
        return totals["lanes"] / totals["waves"].where(totals["waves"] > 0) / self.row.entry.build.device.wavefront

    @cached_property
    def _work(self) -> pd.DataFrame:
        """What each instruction adds to each count."""
        code = self.listing.instructions
        slots = code["bundle"].map(code["bundle"].value_counts()).astype("float64")
        weights = {
            "alu": 1 / slots,
            **{kind: code["kind"] == kind for kind in ("fetch", "write")},
            "scratch": code["scratch"].notna(),
            **{use: code["scratch"] == use for use in ("spill", "reload", "array")},
            "local": code["kind"] == "local",
        }
        return pd.DataFrame(weights).astype("float64").fillna(0).mul(self.executions, axis=0)

    def __repr__(self) -> str:
        counts = ", ".join(f"{self.counts[name]:.6g} {name}" for name in ("alu", "fetch", "write", "scratch"))
        title = f"{self.listing.signature.name} on {self.row.entry.device}, {self.work_items:,} work-items"
        return "\n".join([f"<Simulation of {title}, each {counts}>", *self.notes])


def _ratio(part: int, whole: int) -> float | None:
    return part / whole if whole else None


def _table(rows: list[Any], **types: str) -> pd.DataFrame:
    columns = {"instruction": "int64", "line": "Int64", **types}
    return pd.DataFrame(rows, columns=list(columns)).astype(columns)
