"""Choose the work-groups on which two launches of one problem are compared. Budgets are in steps of a wavefront."""

import itertools
import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kernelscope.execution.runtime.planning import sample_groups, with_edges
from kernelscope.execution.runtime.tasks import Task
from kernelscope.records.grid import Grid, Shape, coordinates
from kernelscope.studies.running.agreement import observe

GroupIds = NDArray[np.int64]

_SAMPLE = 2_000_000
_WHOLE = 40_000_000  # for launches of different shapes, of which samples tell less
_SANITIZED = 400_000  # in steps of the optimised code: the sanitizer's is several times as long, and each step slower
_LEAST_STEPS = 200  # what starting a group costs


@dataclass(frozen=True)
class Probe:
    """What a group in the middle of a launch did: its steps, and how many numbers of each buffer it changed."""

    steps: int
    written: Mapping[str, int]


def probe(task: Task) -> Probe:
    run = observe(task, np.array([_linear([count // 2 for count in task.grid.groups], task.grid.groups)]), {})
    steps = sum(each.steps for each in run.profile.stretches)
    return Probe(max(steps, _LEAST_STEPS), {name: len(places) for name, places in run.changed.items()})


def alone(grid: Grid, steps: int) -> GroupIds:
    """For a launch that is held against a whole reference."""
    return np.arange(grid.group_count) if steps * grid.group_count <= _WHOLE else _spread(grid, _SAMPLE // steps)


def to_sanitize(grid: Grid, steps: int | None) -> GroupIds:
    """The first two groups, which may race, and the last, which may overrun. Then the other edges, then any."""
    affordable, last = _SANITIZED // steps if steps else 0, grid.group_count - 1
    ends = np.unique([0, min(1, last), last])
    if affordable < len(edges := with_edges(grid, ends)):
        return ends
    return np.union1d(edges, sample_groups(grid, max(affordable - len(edges), 1) if affordable <= last else "all"))


def paired(first: Grid, second: Grid, first_steps: int, second_steps: int) -> tuple[GroupIds, GroupIds]:
    """Groups of each that lie at the same places of their grids. Where the global sizes agree, the same work-items."""
    if first == second:
        both = _spread(first, _SAMPLE // max(first_steps, second_steps))
        return both, both
    whole = max(first_steps * first.group_count, second_steps * second.group_count)
    blocks = tuple(map(math.gcd, first.groups, second.groups))
    each = whole // math.prod(blocks)
    if first.global_size == second.global_size and 2 * each <= _WHOLE:
        chosen = _spread(Grid.of(blocks, (1,)), _SAMPLE // each)
        return _over(chosen, blocks, first.groups), _over(chosen, blocks, second.groups)
    if whole <= _WHOLE:
        return np.arange(first.group_count), np.arange(second.group_count)
    mine = _spread(first, _SAMPLE // first_steps)
    theirs = _over(mine, first.groups, second.groups)
    return mine, theirs[_spread(Grid.of((len(theirs),), (1,)), _SAMPLE // second_steps)]


def _spread(grid: Grid, count: int) -> GroupIds:
    """The first, the last, and about so many in all."""
    if count >= grid.group_count:
        return np.arange(grid.group_count)
    return np.union1d([0, grid.group_count - 1], sample_groups(grid, max(count - 2, 1)))


def _over(ids: GroupIds, shape: Shape, other: Shape) -> GroupIds:
    """The groups of another grid that overlap these, when both grids are stretched to one size."""
    found = set[int]()
    for place in (coordinates(int(each), shape) for each in ids):
        spans = (range(at * b // a, -(-(at + 1) * b // a)) for at, a, b in zip(place, shape, other, strict=True))
        found.update(_linear(each, other) for each in itertools.product(*spans))
    return np.array(sorted(found))


def _linear(place: Iterable[int], shape: Shape) -> int:
    return sum(at * math.prod(shape[:axis]) for axis, at in enumerate(place))
