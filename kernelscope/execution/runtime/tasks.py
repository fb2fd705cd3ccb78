"""A launch that is ready to be simulated, and what comes of it."""

import numbers
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.errors import ArgumentError
from kernelscope.execution.runtime.binding import BoundArguments
from kernelscope.execution.runtime.planning import Groups, plan_grid, sample_groups
from kernelscope.records.builds import BuiltKernel
from kernelscope.records.grid import Grid
from kernelscope.records.launch import Size
from kernelscope.records.listing import Listing

Progress = Callable[[int, int], None]
"""Called with the work-groups done and those that are to run."""

_BUDGET = 300_000_000


@dataclass(frozen=True)
class Task:
    row: BuiltKernel
    listing: Listing
    bound: BoundArguments
    grid: Grid
    groups: NDArray[np.int64]
    """The linear ids of those that run."""
    max_steps: int | None
    progress: Progress
    budget: int | None = None
    """The interpreter takes a smaller sample of a launch that would run more instructions, summed over wavefronts."""
    notes: tuple[str, ...] = ()
    """Of what was not given, but made up or guessed."""
    adds_edges: bool = True
    """Whether the sanitizer also runs the groups at the edges of the grid."""

    @property
    def title(self) -> str:
        return f"{self.listing.signature.name} on {self.row.entry.device}"

    def notes_on(self, ran: int, loss: str = "the outputs are incomplete and the counts are estimates") -> list[str]:
        """For a run of so many groups. ``loss`` says what follows if that is not all."""
        sample = f"Only a sample of {ran:,} of the {self.grid.group_count:,} work-groups ran, so {loss}."
        advice = 'Pass groups="all", or --groups all, to run every one.'
        return [*self.notes, *[f"{sample} {advice}"] * (ran < self.grid.group_count)]


@dataclass(frozen=True)
class Run:
    outputs: dict[str, NDArray[Any]]
    printed: str
    notes: tuple[str, ...]


def task_for(
    row: BuiltKernel,
    listing: Listing,
    args: Mapping[str, Any],
    global_size: Size,
    local_size: Size | None = None,
    *,
    global_offset: Size | None = None,
    groups: Groups = None,
    max_steps: int | None = None,
    progress: Progress | None = None,
) -> Task:
    """``groups`` is how many work-groups to run, or "all". ``max_steps`` bounds the instructions of one wavefront."""
    grid = grid_for(row, listing, global_size, local_size, global_offset)
    if max_steps is not None and (not isinstance(max_steps, numbers.Real) or not max_steps >= 1):
        raise ArgumentError(f"max_steps must be a positive number of instructions, not {max_steps!r}.")
    chosen, bound = sample_groups(grid, groups), BoundArguments.of(listing.signature, args, row.entry.build.source.text)
    budget = _BUDGET if groups is None else None
    return Task(row, listing, bound, grid, chosen, max_steps, progress or (lambda *_: None), budget)


def grid_for(row: BuiltKernel, listing: Listing, whole: Size, part: Size | None, offset: Size | None) -> Grid:
    entry, build = row.entry, row.entry.build
    if entry.result.imported_from or not listing.assembly:
        raise ArgumentError("The simulator runs only code that kernelscope compiled, not another tool's listing.")
    is_planned = build.work_group_size or listing.signature.required_size or build.device.target == "terascale"
    most = None if is_planned else listing.signature.largest_group or build.device.max_workgroup
    return plan_grid(listing, entry, whole, part, offset, most)
