"""A launch with its gaps filled, and the work-items that stand for all of it."""

import math
import numbers
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kernelscope.errors import ArgumentError
from kernelscope.records.launch import Launch, local_size_of, resolve_number, resolve_size
from kernelscope.records.listing import Listing
from kernelscope.records.variants import Variant

ASSUMED_TRIPS, FEWEST_TRIPS, MOST_TRIPS = 64, 8, 512
_LARGE_LAUNCH = {1: (1 << 24,), 2: (4096, 4096), 3: (256, 256, 256)}
_SAMPLED_ITEMS, _FEWEST_GROUPS, _MOST_GROUPS = 4096, 6, 48
_GOLDEN = (math.sqrt(5) - 1) / 2


@dataclass(frozen=True)
class Assumption:
    """Something that the model could not know, and what it took in its place."""

    text: str
    line: int | None = None
    on_trips: bool = False
    """Whether it is one of those that the range of the estimate varies."""


@dataclass(frozen=True)
class Scenario:
    """Sizes have three dimensions. ``sized`` says whether the user gave the global size."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    wavefront: int
    sized: bool
    scalars: Mapping[str, int | float]
    trips: Mapping[int, float]
    assumed_trips: int = ASSUMED_TRIPS

    @property
    def grid(self) -> tuple[int, ...]:
        """Work-groups in each dimension."""
        return tuple(-(-total // size) for total, size in zip(self.global_size, self.local_size, strict=True))

    @property
    def groups(self) -> int:
        return math.prod(self.grid)

    @property
    def items(self) -> int:
        return math.prod(self.global_size)

    @property
    def group_items(self) -> int:
        return math.prod(self.local_size)

    @property
    def group_waves(self) -> int:
        return -(-self.group_items // self.wavefront)


def scenario_of(listing: Listing, wavefront: int, launch: Launch | None, variant: Variant) -> Scenario:
    launch = launch or Launch()
    local = listing.signature.required_size or local_size_of(launch, variant)
    if launch.global_size is not None:
        total = resolve_size(launch.global_size, variant, "The global size")
    else:
        asked = [node.value for node in listing.facts.nodes if node.op.endswith("_id")] if listing.facts else []
        spread = [dimension for dimension, size in enumerate(local or ()) if size > 1]
        total = _LARGE_LAUNCH[1 + max((each for each in (*asked, *spread) if isinstance(each, int)), default=0)]
    local = local or _shape(listing.figures.work_group_size or wavefront, total)
    by_value = {argument.name for argument in listing.signature.arguments if argument.space == "value"}
    given = {name: _scalar(value, name, variant) for name, value in launch.args.items() if name in by_value}
    scalars = {name: value for name, value in given.items() if value is not None}
    trips = {line: _trips(count, line, variant) for line, count in launch.trips.items()}
    sizes = (*total, 1, 1)[:3], (*local, 1, 1)[:3]
    return Scenario(*sizes, wavefront, launch.global_size is not None, scalars, trips)


def _shape(items: int, total: tuple[int, ...]) -> tuple[int, ...]:
    """A group as a driver would choose it: as wide as the launch allows."""
    shape = []
    for size in total:
        shape.append(min(items, size))
        items //= shape[-1]
    return tuple(shape)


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
    """Whole work-groups: the first, the last, and others spread between. Each is padded to whole wavefronts."""

    scenario: Scenario

    @cached_property
    def _chosen(self) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """The numbers of the groups, and the share of the launch that each stands for."""
        groups = self.scenario.groups
        count = min(max(_SAMPLED_ITEMS // self.group_lanes, _FEWEST_GROUPS), _MOST_GROUPS)
        if groups <= count:
            return np.arange(groups), np.full(groups, 1 / groups)
        strata = np.arange(count - 2)
        # Steps of the golden ratio keep the sample from falling in step with a row of the grid.
        inner = 1 + (strata + (0.5 + strata * _GOLDEN) % 1) * (groups - 2) / (count - 2)
        shares = np.r_[1.0, np.full(count - 2, (groups - 2) / (count - 2)), 1.0] / groups
        return np.r_[0, inner, groups - 1].astype(np.int64), shares

    @property
    def group_lanes(self) -> int:
        return self.scenario.group_waves * self.scenario.wavefront

    @property
    def size(self) -> int:
        return len(self._chosen[0]) * self.group_lanes

    @cached_property
    def lane_shares(self) -> NDArray[np.float64]:
        items = self.scenario.group_items
        return np.outer(self._chosen[1], np.arange(self.group_lanes) < items).ravel() / items

    @cached_property
    def wave_shares(self) -> NDArray[np.float64]:
        return np.repeat(self._chosen[1], self.scenario.group_waves) / self.scenario.group_waves

    def query(self, name: str, dimension: int) -> NDArray[np.int64]:
        """What a work-item function returns. Lanes of padding repeat the last work-item."""
        scenario = self.scenario
        if name == "local_id" and scenario.local_size[dimension] > 1:
            flat = np.minimum(np.arange(self.group_lanes), scenario.group_items - 1)
            return np.tile(_coordinate(flat, scenario.local_size, dimension), len(self._chosen[0]))
        if name == "group_id" and scenario.grid[dimension] > 1:
            return np.repeat(_coordinate(self._chosen[0], scenario.grid, dimension), self.group_lanes)
        dimensions = max((index for index, size in enumerate(scenario.global_size) if size > 1), default=0) + 1
        sizes = {"local_size": scenario.local_size, "global_size": scenario.global_size, "num_groups": scenario.grid}
        return np.asarray(sizes[name][dimension] if name in sizes else dimensions * (name == "work_dim"), np.int64)


def _coordinate(flat: NDArray[np.int64], shape: tuple[int, ...], dimension: int) -> NDArray[np.int64]:
    return flat // math.prod(shape[:dimension]) % shape[dimension]
