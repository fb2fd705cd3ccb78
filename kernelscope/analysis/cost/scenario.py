"""A launch with its gaps filled, and the work-items that stand for all of it."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kernelscope.errors import ArgumentError
from kernelscope.records.grid import Grid, coordinates, widest_group
from kernelscope.records.launch import Launch, local_size_of, resolve_number, resolve_size
from kernelscope.records.listing import Listing
from kernelscope.records.variants import Variant

ASSUMED_TRIPS, FEWEST_TRIPS, MOST_TRIPS = 64, 8, 512
_LARGE_LAUNCH = {1: (1 << 24,), 2: (4096, 4096), 3: (256, 256, 256)}
_SAMPLED_ITEMS, _INNER_GROUPS = 4096, (4, 8, 12, 24, 48)
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Assumption:
    """Something that the model could not know, and what it took in its place."""

    text: str
    line: int | None = None
    on_trips: bool = False
    """Whether it is one of those that the range of the estimate varies."""
    argument: str | None = None
    """The argument that was given a value, where that is how the trips were assumed."""


@dataclass(frozen=True)
class Scenario:
    """``sized`` says whether the user gave the global size."""

    grid: Grid
    wavefront: int
    sized: bool
    scalars: Mapping[str, int | float]
    trips: Mapping[int, float]
    assumed_trips: int = ASSUMED_TRIPS

    @property
    def group_waves(self) -> int:
        return -(-self.grid.group_size // self.wavefront)


def scenario_of(listing: Listing, wavefront: int, launch: Launch | None, variant: Variant) -> Scenario:
    launch = launch or Launch()
    local = listing.signature.required_size or local_size_of(launch, variant)
    if launch.global_size is not None:
        total = resolve_size(launch.global_size, variant, "The global size")
    else:
        total = _LARGE_LAUNCH[dimensions_of(listing, local)]
    local = local or widest_group(total, listing.figures.work_group_size or wavefront, dividing=False)
    by_value = {argument.name for argument in listing.signature.arguments if argument.space == "value"}
    given = {name: _scalar(value, name, variant) for name, value in launch.args.items() if name in by_value}
    scalars = {name: value for name, value in given.items() if value is not None}
    trips = {line: _trips(count, line, variant) for line, count in launch.trips.items()}
    return Scenario(Grid.of(total, local), wavefront, launch.global_size is not None, scalars, trips)


def dimensions_of(listing: Listing, local_size: tuple[int, ...] | None) -> int:
    """As many as the kernel asks for ids in, or its groups reach into."""
    asked = [node.value for node in listing.facts.nodes if node.op.endswith("_id")] if listing.facts else []
    spread = [dimension for dimension, size in enumerate(local_size or ()) if size > 1]
    return 1 + max((each for each in (*asked, *spread) if isinstance(each, int)), default=0)


def _scalar(value: object, name: str, variant: Variant) -> int | float | None:
    """None for a vector or a struct, which the model takes for data."""
    if isinstance(value, np.ndarray) and value.size == 1:
        value = value.item()
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value) if math.isfinite(value) else None
    return resolve_number(value, variant, f"The argument {name}") if isinstance(value, str) else None


def _trips(count: object, line: int, variant: Variant) -> float:
    what = f"The trips of line {line}"
    trips = float(count) if isinstance(count, numbers.Real) else resolve_number(count, variant, what)
    if not 0 <= trips < math.inf:
        raise ArgumentError(f"{what} must be a number from 0 up, not {count!r}.")
    return trips


@dataclass(frozen=True)
class Sample:
    """Whole work-groups: the first, the last, and others spread between. Each is padded to whole wavefronts.

    The neighbours of one group follow. They stand for nothing, and show how addresses move from group to group.
    """

    scenario: Scenario

    @staticmethod
    def spread(count: int) -> NDArray[np.float64]:
        """A point in each of so many parts of [0, 1). Steps of the golden ratio keep them out of step with a grid."""
        strata = np.arange(count)
        points: NDArray[np.float64] = (strata + (0.5 + strata * _GOLDEN) % 1) / count
        return points

    @cached_property
    def _standing(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The numbers of the groups, and the share of the launch that each stands for."""
        groups = self.scenario.grid.group_count
        count = max(each for each in _INNER_GROUPS if each <= max(_SAMPLED_ITEMS // self.group_lanes, _INNER_GROUPS[0]))
        if groups <= count + 2:
            return np.arange(groups), np.full(groups, 1 / groups)
        inner = (1 + self.spread(count) * (groups - 2)).astype(np.int64)
        if groups > 2 * count**2:  # each remainder once, so that `id % 4 == 0` holds in its due share of them
            inner = np.minimum(inner // count, groups // count - 1) * count + np.arange(1, count + 1) % count
        return np.r_[0, inner, groups - 1], np.r_[1.0, np.full(count, (groups - 2) / count), 1.0] / groups

    @property
    def anchor(self) -> int:
        """The place in the sample of the group that has neighbours."""
        return len(self._standing[0]) // 2

    @cached_property
    def neighbours(self) -> dict[int, int]:
        """By each dimension with several groups: the place in the sample of the anchor's neighbour."""
        axes = [axis for axis, count in enumerate(self.scenario.grid.groups) if count > 1]
        return {axis: len(self._standing[0]) + index for index, axis in enumerate(axes)}

    @cached_property
    def _chosen(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        (numbers, shares), groups = self._standing, self.scenario.grid.groups
        own = int(numbers[self.anchor])
        strides = {axis: math.prod(groups[:axis]) for axis in self.neighbours}
        beside = [own - step if own // step % groups[axis] else own + step for axis, step in strides.items()]
        return np.r_[numbers, beside].astype(np.int64), np.r_[shares, np.zeros(len(beside))]

    def lanes_of(self, group: int) -> slice:
        return slice(group * self.group_lanes, (group + 1) * self.group_lanes)

    @cached_property
    def is_work_item(self) -> NDArray[np.bool_]:
        return np.tile(np.arange(self.group_lanes) < self.scenario.grid.group_size, len(self._chosen[0]))

    @property
    def group_lanes(self) -> int:
        return self.scenario.group_waves * self.scenario.wavefront

    @property
    def size(self) -> int:
        return len(self._chosen[0]) * self.group_lanes

    @cached_property
    def lane_shares(self) -> NDArray[np.float64]:
        items = self.scenario.grid.group_size
        return np.outer(self._chosen[1], np.arange(self.group_lanes) < items).ravel() / items

    @cached_property
    def wave_shares(self) -> NDArray[np.float64]:
        return np.repeat(self._chosen[1], self.scenario.group_waves) / self.scenario.group_waves

    def query(self, name: str, dimension: int) -> NDArray[np.int64]:
        """What a work-item function returns. Lanes of padding repeat the last work-item."""
        scenario = self.scenario
        if name == "local_id" and scenario.grid.local_size[dimension] > 1:
            flat = np.minimum(np.arange(self.group_lanes), scenario.grid.group_size - 1)
            return np.tile(coordinates(flat, scenario.grid.local_size)[dimension], len(self._chosen[0]))
        if name == "group_id" and scenario.grid.groups[dimension] > 1:
            return np.repeat(coordinates(self._chosen[0], scenario.grid.groups)[dimension], self.group_lanes)
        dimensions = max((index for index, size in enumerate(scenario.grid.global_size) if size > 1), default=0) + 1
        sizes = {
            "local_size": scenario.grid.local_size,
            "global_size": scenario.grid.global_size,
            "num_groups": scenario.grid.groups,
        }
        return np.asarray(sizes[name][dimension] if name in sizes else dimensions * (name == "work_dim"), np.int64)
