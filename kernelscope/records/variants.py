"""Sweeps of macros and settings, and the variants that they expand to."""

import itertools
import numbers
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from kernelscope.errors import ArgumentError
from kernelscope.records.base import Record
from kernelscope.records.options import MACRO_NAME
from kernelscope.records.space import ABSENT, MAX_STEPS, Space, TooSparseError
from kernelscope.records.space import Value as Value

_Given = Value | Sequence[int | str]
Sweep = Mapping[str, Iterable[_Given] | Value] | Iterable[Mapping[str, _Given]]
"""The values of each axis, or a list of points."""

VariantName = Value | Mapping[str, Value] | None
"""A variant's label, a dict of some of its values, or its one value. None names any variant."""
MAX_VARIANTS, MAX_BUILDS = 10_000, 20_000
_MAX_LISTED = 1 << 20
DEFAULT_LABEL = "default"

GROUP_SIZE, OPTIONS, LLVM = "work_group_size", "options", "llvm"
SETTINGS = (GROUP_SIZE, OPTIONS, LLVM)
"""The axes that are not macros. :mod:`kernelscope.compiling.variation` says what each does to a build."""
NO_OPTIONS = "none"


class Variant(Record, frozen=True):
    """One value for each swept macro or setting."""

    values: tuple[tuple[str, Value], ...] = ()

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={value}" for name, value in self.values) or DEFAULT_LABEL

    @property
    def macros(self) -> tuple[str, ...]:
        return tuple(f"-D{name}={value}" for name, value in self.values if name not in SETTINGS)

    def get(self, name: str) -> Value | None:
        return dict(self.values).get(name)

    def is_named(self, name: VariantName) -> bool:
        values = {axis: str(value) for axis, value in self.values}
        if isinstance(name, Mapping):
            return all(values.get(axis) == str(value) for axis, value in name.items())
        return name is None or name == self.label or [str(name)] == list(values.values())

    def without(self, *names: str) -> "Variant":
        return Variant(tuple((name, value) for name, value in self.values if name not in names))


def parse_sweep(text: str) -> tuple[str, Sequence[Value]]:
    """Read ``NAME=a,b,c``. An item may be a range: ``1..8``, or ``0..64..16`` with a step."""
    name, equals, values = text.partition("=")
    if not equals:
        raise ArgumentError(f"A sweep looks like COS=cos,native_cos or N=1..8; got {text!r}.")
    name = _canonical(name)
    return name, _parse_values(name, values)


def space_of(sweep: Sweep | Space | None, what: str = "sweep") -> Space:
    """Check a dict of axes or a list of points. ``what`` is the name of the argument."""
    if isinstance(sweep, Space):
        return sweep
    if isinstance(sweep, Mapping | None):
        named = {_canonical(name): values for name, values in (sweep or {}).items()}
        return Space({name: _axis(name, values) for name, values in named.items()})
    is_list = isinstance(sweep, Iterable) and not isinstance(sweep, str)
    given = list(itertools.islice(sweep, _MAX_LISTED + 1)) if is_list else [sweep]
    if odd := [point for point in given if not isinstance(point, Mapping)]:
        raise ArgumentError(
            f'{what} must be a dict such as {{"N": [1, 2, 4]}}, or a list of points such as [{{"N": 1}}, {{"N": 2}}]. '
            f"It has {odd[0]!r:.80}."
        )
    if not 0 < len(given) <= _MAX_LISTED:
        raise ArgumentError(f"As a list, {what} needs from 1 to {_MAX_LISTED:,} points.")
    return _listed(given)


def _listed(given: Sequence[Any]) -> Space:
    names = {key: _canonical(key) for key in dict.fromkeys(key for point in given for key in point)}
    axes: dict[str, dict[str, tuple[int, Value]]] = {name: {} for name in names.values()}
    points = []
    for point in given:
        indices = dict.fromkeys(axes, ABSENT)
        for key, item in point.items():
            axis, value = axes[names[key]], _plain(names[key], item)
            indices[names[key]] = axis.setdefault(str(value), (len(axis), value))[0]
        points.append(tuple(indices.values()))
    return Space({name: [value for _, value in axis.values()] for name, axis in axes.items()}, [*dict.fromkeys(points)])


def expand(sweep: Sweep | Space | None) -> list[Variant]:
    """Every allowed point: of a list in its order, and of axes with the last varying fastest."""
    space = space_of(sweep)
    _check_count(0 if space.rules else space.size)
    try:
        points = list(itertools.islice(space.walk(), MAX_VARIANTS + 1))
    except TooSparseError:
        raise ArgumentError(
            f"The sweep has {space.size:,} points, and {MAX_STEPS:,} steps did not find all that restrict allows. "
            "Use fewer values, or conditions that each name fewer macros."
        ) from None
    _check_count(len(points))
    return [Variant(tuple(space.values(point).items())) for point in (points if space.listed else sorted(points))]


def _check_count(variants: int) -> None:
    if variants > MAX_VARIANTS:
        raise ArgumentError(f"The sweep has more than {MAX_VARIANTS:,} variants, the limit. Use fewer values, or tune.")


def _canonical(name: object) -> str:
    """A setting may be spelt as its flag is: ``work-group-size``."""
    text = name.strip() if isinstance(name, str) else ""
    if (setting := text.replace("-", "_")) in SETTINGS:
        return setting
    if not MACRO_NAME.fullmatch(text):
        raise ArgumentError(f"Cannot sweep {name!r}: that is not a macro's name, nor one of {', '.join(SETTINGS)}.")
    return text


def _axis(name: str, given: Iterable[object] | Value) -> Sequence[Value]:
    if isinstance(given, str):
        given = _parse_values(name, given)
    if isinstance(given, range) and given and not given[sys.maxsize :]:
        return given
    items = list(itertools.islice(given, _MAX_LISTED + 1)) if isinstance(given, Iterable) else [given]
    _check_count(len(items) * (len(items) > _MAX_LISTED))
    if isinstance(given, set | frozenset):  # whose order changes from one process to the next
        items.sort(key=lambda item: (0, item) if isinstance(item, numbers.Real) else (1, str(item)))
    values = {str(value): value for value in (_plain(name, item) for item in items)}
    if not values:
        raise ArgumentError(f"The sweep of {name} has no values.")
    return list(values.values())


def _plain(name: str, value: object) -> Value:
    if isinstance(value, numbers.Integral):
        return int(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if name == GROUP_SIZE and isinstance(value, tuple | list):
        return ("x" if all(isinstance(part, numbers.Integral) for part in value) else ",").join(map(str, value))
    if name == OPTIONS and value in (None, ""):
        return NO_OPTIONS
    if isinstance(value, str) and value.isprintable():
        return value
    raise ArgumentError(f"A value of {name} must be a number or one line of text, not {value!r}.")


def _parse_values(name: str, text: str) -> Sequence[Value]:
    """A long range that stands alone stays a range."""
    values: list[Value] = []
    for item in (items := _split_outside_brackets(text.strip().removeprefix("{").removesuffix("}"))):
        if span := re.fullmatch(r"(-?\d{1,18})\.\.(-?\d{1,18})(?:\.\.([1-9]\d{0,17}))?", item):
            first, last, step = int(span[1]), int(span[2]), int(span[3] or 1)
            if last < first:
                raise ArgumentError(f"The range {item} of {name} is empty. Write {last}..{first}.")
            if len(whole := range(first, last + 1, step)) > MAX_VARIANTS and len(items) == 1:
                return whole
            _check_count(len(whole))
            values += whole
            if len(values) > 2 * MAX_VARIANTS:  # before any number of ranges has filled the memory
                values = list(dict.fromkeys(values))
                _check_count(len(values))
        elif item:
            values.append(int(item) if re.fullmatch(r"0|-?[1-9]\d{0,17}", item) else item)
        elif name == OPTIONS:
            values.append(NO_OPTIONS)
    return values


def _split_outside_brackets(text: str) -> list[str]:
    items, depth = [""], 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if character == "," and depth == 0:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items]
