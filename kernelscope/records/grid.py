"""The shape of a launch, and what clEnqueueNDRangeKernel would refuse in it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

Shape = tuple[int, ...]
Ids = TypeVar("Ids", int, NDArray[np.int64])


@dataclass(frozen=True)
class Grid:
    """Sizes have three dimensions, of which the user gave ``dimensions``."""

    global_size: Shape
    local_size: Shape
    offset: Shape
    dimensions: int

    @staticmethod
    def of(global_size: Shape, local_size: Shape, offset: Shape = ()) -> "Grid":
        return Grid(padded(global_size), padded(local_size), padded(offset, 0), len(global_size))

    @property
    def groups(self) -> Shape:
        """Work-groups in each dimension. The last may be partial."""
        return tuple(-(-whole // part) for whole, part in zip(self.global_size, self.local_size, strict=True))

    @property
    def group_count(self) -> int:
        return math.prod(self.groups)

    @property
    def group_size(self) -> int:
        return math.prod(self.local_size)

    @property
    def items(self) -> int:
        return math.prod(self.global_size)

    def name_of(self, group: int, item: int) -> str:
        """The global id of a work-item, from its linear group and local ids."""
        axes = zip(
            coordinates(group, self.groups),
            self.local_size,
            coordinates(item, self.local_size),
            self.offset,
            strict=True,
        )
        shown = [str(outer * size + inner + start) for outer, size, inner, start in axes][: self.dimensions]
        return shown[0] if self.dimensions == 1 else f"({', '.join(shown)})"


def padded(shape: Shape, filler: int = 1) -> Shape:
    return (*shape, filler, filler, filler)[:3]


def coordinates(linear: Ids, shape: Shape) -> tuple[Ids, ...]:
    """The x, y and z of linear ids, in which x varies fastest."""
    return tuple(linear // math.prod(shape[:axis]) % size for axis, size in enumerate(shape))


def widest_group(global_size: Shape, most: int, *, dividing: bool) -> Shape:
    """A group of at most so many work-items, as wide as the launch allows. One that is to run must divide it."""
    shape = []
    for whole in global_size:
        shape.append(next(size for size in range(min(whole, most), 0, -1) if not (dividing and whole % size)))
        most //= shape[-1]
    return tuple(shape)


@dataclass(frozen=True)
class GridFault:
    """``cause`` completes "The launch would fail:", and ``refusal`` says the same of a function's arguments."""

    topic: Literal["required", "device", "dimensions", "multiple"]
    cause: str
    refusal: str


def grid_faults(
    global_size: Shape | None,
    local_size: Shape | None,
    required: Shape | None,
    limit: tuple[str, int] | None = None,
    *,
    may_be_uneven: bool = False,
) -> Iterator[GridFault]:
    """Sizes that are not given are None. ``limit`` is a device's name, and its largest work-group."""
    if required and local_size and padded(local_size) != required:
        cause = f"the local size is {_text(local_size)}, but the kernel has reqd_work_group_size{required}."
        refusal = f"local_size is {local_size}, but the kernel requires {required}."
        yield GridFault("required", f"{cause} Launch it with that size, or change the attribute.", refusal)
    if not (group := local_size or required):
        return
    if limit and (items := math.prod(group)) > limit[1]:
        cause = f"a work-group of {items} is more than the {limit[1]} that the {limit[0]} allows."
        yield GridFault("device", cause, f"local_size has {items} work-items, and the {limit[0]} allows {limit[1]}.")
    if not global_size:
        return
    if len(group) < len(global_size) or math.prod(group[len(global_size) :]) > 1:
        cause = f"the global size {_text(global_size)} and the local size {_text(group)} have different numbers of"
        refusal = f"global_size {global_size} and local_size {group} must have as many dimensions as each other."
        yield GridFault("dimensions", f"{cause} dimensions. Give both the same number.", refusal)
    elif not may_be_uneven and any(whole % part for whole, part in zip(global_size, group, strict=False)):
        group = group[: len(global_size)]
        rounded = tuple(-(-whole // part) * part for whole, part in zip(global_size, group, strict=True))
        cause = f"the global size {_text(global_size)} is not a multiple of the local size {_text(group)}."
        advice = f"Round it up to {_text(rounded)}, and have the extra work-items do nothing."
        yield GridFault(
            "multiple", f"{cause} {advice}", f"global_size {global_size} is not a multiple of local_size {group}."
        )


def _text(shape: Shape) -> str:
    return " x ".join(map(str, shape))
