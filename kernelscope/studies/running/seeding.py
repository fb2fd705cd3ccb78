"""Make up the arguments that a user has not given, such that the kernel can run on them."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kernelscope.analysis.cost.scenario import dimensions_of
from kernelscope.compiling.executables import executable_of
from kernelscope.errors import ArgumentError
from kernelscope.execution.interpreter.launcher import launch
from kernelscope.execution.runtime.planning import with_edges
from kernelscope.execution.runtime.seeded import first_size, made_up
from kernelscope.execution.runtime.tasks import task_for
from kernelscope.records.grid import Grid, Shape
from kernelscope.records.launch import Launch
from kernelscope.results.kernel import KernelResult

_MOST_BYTES = 1 << 29
_PROBED_GROUPS, _PROBED_STEPS = 4, 100_000
_BOUNDS = (256, 16, 2)
_GROUPS: dict[int, list[Shape]] = {
    1: [(256,), (128,), (64,)],
    2: [(16, 16), (32, 8), (8, 8)],
    3: [(8, 8, 4), (4, 4, 4)],
}
_GROUPS_ACROSS = {1: 16, 2: 4, 3: 2}


def made_up_launches(row: KernelResult, local_size: Shape | None) -> list[tuple[Shape, Shape]]:
    """Small global and local sizes, the likeliest first, for a kernel whose launch is unknown."""
    listing = row.listing
    given = listing.signature.required_size or local_size
    dimensions, most = dimensions_of(listing, given), listing.figures.work_group_size or 1
    usual: list[Shape] = [shape for shape in _GROUPS[dimensions] if math.prod(shape) <= most] or [
        (most, 1, 1)[:dimensions]
    ]
    shapes = [(*given, 1, 1)[:dimensions]] if given else usual
    return [(tuple(size * _GROUPS_ACROSS[dimensions] for size in shape), shape) for shape in shapes]


def seeded(row: KernelResult, given: Mapping[str, Any], grid: Grid, seed: int) -> dict[str, Any]:
    """A few groups are run. Memory that they overrun is enlarged, or else the whole numbers are made smaller."""
    if not isinstance(seed, numbers.Integral) or seed < 0:
        raise ArgumentError(f"seed must be a whole number, 0 or more, not {seed!r}.")
    listing, source = row.listing, row.source.text
    missing = [each for each in listing.signature.arguments if each.name not in given]
    sizes = {each.name: first_size(each, grid) for each in missing if each.space in ("global", "constant", "local")}
    bounds = [grid.items, *(bound for bound in _BOUNDS if bound < grid.items)]
    shape = grid.global_size[: grid.dimensions], grid.local_size[: grid.dimensions]
    while True:
        _check_room(row, sizes)
        args = {**given, **{x.name: made_up(x, grid, seed, sizes.get(x.name, 0), bounds[0], source) for x in missing}}
        if not sizes:
            return args
        settings: dict[str, Any] = {"groups": _PROBED_GROUPS, "max_steps": _PROBED_STEPS}
        task = task_for(row, listing, args, *shape, global_offset=grid.offset[: grid.dimensions], **settings)
        stop = launch(replace(task, groups=with_edges(grid, task.groups)), executable_of(row.entry, listing)).stop
        if stop and stop.kind == "endless":
            reach = _reach(row, Launch(*shape, task.bound.numbers))
            if not (short := {name: size for name, size in reach.items() if sizes.get(name, size) < size}):
                return args
            sizes |= {name: sizes[name] << math.ceil(math.log2(size / sizes[name])) for name, size in short.items()}
        elif not stop or stop.kind != "bounds":
            return args
        elif stop.variable in sizes and 0 <= stop.number < _MOST_BYTES // 2:
            while sizes[stop.variable] < stop.number + stop.bytes:
                sizes[stop.variable] *= 2
        elif len(bounds) > 1:
            bounds.pop(0)
        else:
            return args  # the run will name the fault


def _reach(row: KernelResult, launch: Launch) -> dict[str, float]:
    """For a run that is too long to probe: the bytes from the first to the last that the model sees used, by buffer."""
    spans: dict[str, tuple[float, float]] = {}
    if (estimate := replace(row.without_profile(), launch=launch).estimate) and (trace := estimate.counted.trace):
        for access, seen in zip(trace.facts.accesses, trace.footprints, strict=False):
            if access.space == "global" and access.buffer and not trace.facts.nodes[access.address].on_data:
                low, high = spans.get(access.buffer, (math.inf, -math.inf))
                spans[access.buffer] = min(low, seen.lowest), max(high, seen.highest + access.bytes)
    return {name: high - low for name, (low, high) in spans.items() if high - low <= _MOST_BYTES // 2}


def _check_room(row: KernelResult, sizes: Mapping[str, int]) -> None:
    if sum(sizes.values()) > _MOST_BYTES:
        raise ArgumentError(
            f"Made-up inputs for {row.title} would take more than {_MOST_BYTES >> 20} MiB. Choose a smaller launch, "
            f"or give {max(sizes, key=lambda name: sizes[name])!r} and the sizes of the problem."
        )
