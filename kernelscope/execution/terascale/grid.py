"""The shape of a launch, and which of its work-groups to run."""

import math
import numbers
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from kernelscope.errors import ArgumentError
from kernelscope.execution.terascale.arithmetic import Words
from kernelscope.records.device import Device
from kernelscope.records.launch import Size, resolve_number, resolve_size
from kernelscope.records.listing import Listing
from kernelscope.records.variants import Variant

Groups = int | Literal["all"] | None

_LARGEST_WHOLE_LAUNCH = 1 << 22
_SAMPLED_ITEMS = 1 << 16
_DEFAULT_LIMIT = 256


@dataclass(frozen=True)
class Grid:
    """Sizes have three dimensions, of which the user gave ``dimensions``."""

    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    offset: tuple[int, ...]
    dimensions: int

    @property
    def groups(self) -> tuple[int, ...]:
        return tuple(whole // part for whole, part in zip(self.global_size, self.local_size, strict=True))

    @property
    def group_count(self) -> int:
        return math.prod(self.groups)

    @property
    def group_size(self) -> int:
        return math.prod(self.local_size)

    def name_of(self, group: int, item: int) -> str:
        """The global id of a work-item, from its linear group and local ids."""
        ids = np.multiply(coordinates(group, self.groups), self.local_size) + coordinates(item, self.local_size)
        shown = [str(number) for number in (ids + self.offset)[: self.dimensions]]
        return shown[0] if self.dimensions == 1 else f"({', '.join(shown)})"

    def sample(self, groups: Groups) -> Words:
        """Linear group ids. A sample has one from each equal stretch, at random so as to follow no column."""
        total = self.group_count
        if groups is None:
            groups = total if total * self.group_size <= _LARGEST_WHOLE_LAUNCH else _SAMPLED_ITEMS // self.group_size
        elif groups == "all":
            groups = total
        elif not isinstance(groups, numbers.Integral) or isinstance(groups, bool) or groups < 1:
            raise ArgumentError(f'groups must be a positive number of work-groups or "all", not {groups!r}.')
        if groups >= total:
            return np.arange(total)
        borders = np.arange(groups + 1) * total // groups
        return np.random.default_rng(0).integers(borders[:-1], borders[1:])


def coordinates(linear: Words | int, shape: Sequence[int]) -> tuple[Words, ...]:
    """The x, y and z of linear ids, in which x varies fastest."""
    return tuple(np.unravel_index(np.asarray(linear), shape, order="F"))


def plan_grid(
    listing: Listing, device: Device, variant: Variant, global_size: Size, local_size: Size | None, offset: Size | None
) -> Grid:
    given = resolve_size(global_size, variant, "global_size")
    whole, required = _three(given, 1), listing.signature.required_size
    if math.prod(whole) >= 1 << 32:
        raise ArgumentError(f"global_size {given} has more work-items than the {device.name} can number in 32 bits.")
    planned = listing.figures.work_group_size or _DEFAULT_LIMIT
    if local_size is None:
        part = required or _largest_group(whole, planned)
    else:
        part = resolve_size(local_size, variant, "local_size")
        if len(part) < len(given) and _three(part, 1) != required:
            raise ArgumentError(
                f"local_size {part} needs a number for each of the {len(given)} dimensions of the launch."
            )
        part = _three(part, 1)
    if required and part != required:
        raise ArgumentError(f"local_size is {part}, but {listing.signature.name} requires {required}.")
    if math.prod(part) > (device.max_workgroup or _DEFAULT_LIMIT):
        limit = device.max_workgroup or _DEFAULT_LIMIT
        raise ArgumentError(f"local_size has {math.prod(part)} work-items, and the {device.name} allows {limit}.")
    if math.prod(part) > planned:
        raise ArgumentError(
            f"local_size has {math.prod(part)} work-items, but the kernel was built for at most {planned}. "
            f"Analyse it with work_group_size={math.prod(part)}."
        )
    if any(size % step for size, step in zip(whole, part, strict=True)):
        raise ArgumentError(f"global_size {whole} is not a multiple of local_size {part}, as OpenCL 1 requires.")
    return Grid(whole, part, _offset(offset, variant, len(given)), len(given))


def _offset(offset: Size | None, variant: Variant, dimensions: int) -> tuple[int, ...]:
    parts = () if offset is None else offset if isinstance(offset, tuple | list) else (offset,)
    starts = tuple(resolve_number(part, variant, "global_offset") for part in parts)
    if len(starts) > dimensions or not all(0 <= start < 1 << 32 for start in starts):
        raise ArgumentError(f"global_offset needs a 32-bit number, 0 or more, for each dimension, not {offset!r}.")
    return _three(starts, 0)


def _three(sizes: tuple[int, ...], filler: int) -> tuple[int, ...]:
    return (*sizes, filler, filler, filler)[:3]


def _largest_group(whole: tuple[int, ...], limit: int) -> tuple[int, ...]:
    sizes = []
    for size in whole:
        sizes.append(next(step for step in range(min(size, limit), 0, -1) if size % step == 0))
        limit //= sizes[-1]
    return tuple(sizes)
