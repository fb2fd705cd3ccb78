"""How far a kernel's outputs are from the expected ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.execution.runtime.arguments import parse_type
from kernelscope.records.listing import Argument

_CHUNK = 1 << 20


@dataclass(frozen=True)
class Errors:
    """The largest errors of some outputs. ``worst`` says where the one that matters most is."""

    absolute: float
    relative: float | None
    ulp: float | None
    agrees: bool
    worst: str


def numbers_of(array: NDArray[Any], argument: Argument) -> list[NDArray[Any]]:
    """Flat arrays of the numbers in a buffer, less padding: one array, or one for each field of a struct."""
    kind, flat = parse_type(argument.type), np.ascontiguousarray(array).reshape(-1)
    if kind is None:
        return list(_fields(flat))
    is_own_type = flat.dtype.kind in "iu" and kind.element.kind in "iu" and flat.itemsize == kind.element.itemsize
    if not is_own_type:
        flat = flat.view(np.uint8)[: flat.nbytes - flat.nbytes % kind.element.itemsize].view(kind.element)
    return [flat.reshape(-1, 4)[:, :3].reshape(-1) if kind.count == 3 and not flat.size % 4 else flat]


def reference_numbers(array: NDArray[Any], argument: Argument, size: int) -> list[NDArray[Any]]:
    """As :func:`numbers_of`, for values in any precision. ``size`` numbers are expected."""
    kind, fields = parse_type(argument.type), list(_fields(np.ascontiguousarray(array).reshape(-1)))
    if kind is None:
        return fields
    flat = np.stack(fields, axis=1).reshape(-1) if len(fields) > 1 else fields[0]
    return [flat.reshape(-1, 4)[:, :3].reshape(-1) if kind.count == 3 and 3 * flat.size == 4 * size else flat]


def compare(name: str, got: NDArray[Any], expected: NDArray[Any], tolerance: float) -> Errors:
    """Floats agree within ``tolerance`` of the largest expected value. Integers must be equal."""
    is_real = got.dtype.kind == "f"
    absolute = relative = ulp = largest = 0.0
    place = 0
    with np.errstate(all="ignore"):
        for start in range(0, len(got), _CHUNK):
            mine, theirs = got[start : start + _CHUNK], expected[start : start + _CHUNK]
            apart, size = distance(mine, theirs), np.abs(theirs.astype(float))
            if apart.max() > absolute:
                absolute, place = float(apart.max()), start + int(apart.argmax())
            size[~np.isfinite(size)] = 0
            largest = max(largest, float(size.max()))
            relative = max(relative, float(np.max(apart / size, where=size > 0, initial=0)))
            if is_real:
                spacing = np.spacing(np.minimum(size, np.finfo(got.dtype).max / 2).astype(got.dtype))
                ulp = max(ulp, float((apart / spacing).max()))
    worst = f"{name}[{place}] is {got[place]!s}, and {expected[place]!s} was expected" if absolute else ""
    agrees = absolute <= tolerance * largest if is_real else absolute == 0
    relative = max(relative, absolute) if np.isinf(absolute) else relative
    return Errors(absolute, relative if largest or not absolute else None, ulp if is_real else None, agrees, worst)


def combined(parts: Iterable[Errors]) -> Errors | None:
    if not (errors := list(parts)):
        return None
    return Errors(
        absolute=max(each.absolute for each in errors),
        relative=max((each.relative for each in errors if each.relative is not None), default=None),
        ulp=max((each.ulp for each in errors if each.ulp is not None), default=None),
        agrees=all(each.agrees for each in errors),
        worst=max(errors, key=lambda each: (not each.agrees, each.absolute)).worst,
    )


def distance(got: NDArray[Any], expected: NDArray[Any]) -> NDArray[np.float64]:
    """Equal infinities and two NaNs are no error. A NaN on one side is an infinite one."""
    if got.dtype.kind in "iu" and expected.dtype.kind in "iu":
        # Doubles cannot tell large neighbours apart.
        return np.where(got == expected, 0, np.maximum(np.abs(got.astype(float) - expected.astype(float)), 1))
    distance: NDArray[np.float64] = np.abs(got.astype(float) - expected.astype(float))
    distance[np.isnan(distance)] = np.inf
    overflowed_alike = np.isinf(got) & (got == expected.astype(got.dtype))
    distance[overflowed_alike | np.isnan(got) & np.isnan(expected)] = 0
    return distance


def _fields(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    if array.dtype.names:
        for name in array.dtype.names:
            yield from _fields(np.ascontiguousarray(array[name]).reshape(-1))
    elif array.dtype.kind == "c":
        yield array.view(array.real.dtype)
    else:
        yield array if array.dtype.kind in "iuf" else array.view(np.uint8)
