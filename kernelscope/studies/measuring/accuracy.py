"""How far a kernel's outputs are from the expected ones."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.execution.runtime.arguments import parse_type
from kernelscope.records.listing import Argument

_CHUNK = 1 << 20
_FEW = 10_000  # outputs, of which the median is taken
_THREE_DIGITS = 1e-3
_ALIKE = 10  # the ratio within which two errors may have one cause
_NEXT = 8  # results that stand in, where none is near in size
_RARE = 0.01


@dataclass(frozen=True)
class Errors:
    """The largest errors of some outputs. ``worst`` says where the one that matters most is."""

    absolute: float
    relative: float | None
    ulp: float | None
    scaled: float
    """As :func:`scaled_error` gives it."""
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


def compare(
    name: str, got: NDArray[Any], expected: NDArray[Any], tolerance: float, outputs: NDArray[Any] | None = None
) -> Errors:
    """They agree if no :func:`scaled_error` exceeds ``tolerance``. ``outputs`` are by default all that is expected."""
    is_real = got.dtype.kind == "f"
    absolute = relative = ulp = scaled = 0.0
    place, stride = 0, -(-len(got) // _CHUNK)
    with np.errstate(all="ignore"):
        for start in range(stride):  # interleaved, so that each chunk has outputs of every size
            mine, theirs = got[start::stride].copy(), expected[start::stride].copy()
            apart, size = distance(mine, theirs), _sizes(theirs)
            errors = scaled_error(mine, theirs, expected if outputs is None else outputs)
            if errors.max() > scaled:
                scaled, place = float(errors.max()), start + stride * int(errors.argmax())
            absolute = max(absolute, float(apart.max()))
            relative = max(relative, float(np.max(apart / size, where=size > 0, initial=0)))
            if is_real:
                spacing = np.spacing(np.minimum(size, np.finfo(got.dtype).max / 2).astype(got.dtype))
                ulp = max(ulp, float((apart / spacing).max()))
    worst = f"{name}[{place}] is {got[place]!s}, and {expected[place]!s} was expected" if absolute else ""
    relative = max(relative, absolute) if np.isinf(absolute) else relative
    is_known = relative or not absolute  # not if every error is where 0 was expected
    agrees = scaled <= tolerance and scaled < np.inf
    return Errors(absolute, relative if is_known else None, ulp if is_real else None, scaled, agrees, worst)


def scaled_error(got: NDArray[Any], expected: NDArray[Any], outputs: NDArray[Any]) -> NDArray[np.float64]:
    """Each difference, as a share of its expected value plus what :func:`_terms` allows for cancellation.

    ``outputs`` tell how large the results are. For whole numbers any difference is infinite.
    """
    errors = distance(got, expected)
    if got.dtype.kind != "f":
        return np.where(errors > 0, np.inf, 0)
    places, limits = np.flatnonzero(errors), np.finfo(got.dtype)
    apart, sizes = errors[places], _sizes(expected[places])
    others = _sizes(outputs[:: len(outputs) // _FEW | 1])  # an odd step meets each lane of a vector
    # Near underflow, a value has no digits to lose.
    underflow = min(float(limits.tiny / limits.eps if got.itemsize > 2 else limits.tiny), others.max(initial=0))
    with np.errstate(all="ignore"):
        errors[places] = apart / (sizes + _terms(apart, sizes, others[others > 0]) + underflow)
    return errors


def differing(first: NDArray[Any], second: NDArray[Any]) -> NDArray[np.bool_]:
    """Bit for bit."""
    return np.asarray(first.view(f"u{first.itemsize}") != second.view(f"u{second.itemsize}"))


def combined(parts: Iterable[Errors]) -> Errors | None:
    if not (errors := list(parts)):
        return None
    return Errors(
        absolute=max(each.absolute for each in errors),
        relative=max((each.relative for each in errors if each.relative is not None), default=None),
        ulp=max((each.ulp for each in errors if each.ulp is not None), default=None),
        scaled=max(each.scaled for each in errors),
        agrees=all(each.agrees for each in errors),
        worst=max(errors, key=lambda each: each.scaled).worst,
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


def _terms(apart: NDArray[np.float64], sizes: NDArray[np.float64], outputs: NDArray[np.float64]) -> NDArray[np.float64]:
    """How large the terms of each result may have been: a sum that cancels keeps their absolute error.

    That is the median output, for a result that has kept three digits. One that has not must show that it lost them
    to rounding, which strikes the next larger results just as hard. If those are far more exact, it is small in its
    own right, as in the tail of an exponential, and gets nothing. Rare losses with such witnesses are the zeros of
    something that may be as large as any output.
    """
    if not len(outputs):
        return np.zeros_like(apart)
    is_kept = apart <= _THREE_DIGITS * sizes
    terms, lost = np.where(is_kept, np.median(outputs), 0), apart[~is_kept]
    if len(lost) and is_kept.any():
        order = np.argsort(sizes[is_kept])
        noise = _ALIKE * np.maximum.accumulate(np.append(0, apart[is_kept][order]))
        near = np.searchsorted(sizes[is_kept][order], _ALIKE * lost / _THREE_DIGITS)
        is_rare = len(lost) <= max(_RARE * len(apart), 1)
        cases = [is_rare & (lost <= noise[near]), lost <= noise[np.maximum(near, min(_NEXT, len(order)))]]
        terms[~is_kept] = np.select(cases, [outputs.max(), np.median(outputs)])
    return terms


def _sizes(numbers: NDArray[Any]) -> NDArray[np.float64]:
    return np.where(np.isfinite(numbers), np.abs(numbers.astype(float)), 0)


def _fields(array: NDArray[Any]) -> Iterator[NDArray[Any]]:
    if array.dtype.names:
        for name in array.dtype.names:
            yield from _fields(np.ascontiguousarray(array[name]).reshape(-1))
    elif array.dtype.kind == "c":
        yield array.view(array.real.dtype)
    else:
        yield array if array.dtype.kind in "iuf" else array.view(np.uint8)
