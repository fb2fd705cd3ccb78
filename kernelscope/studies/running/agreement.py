"""Hold the outputs of an interpreted run against those of another, or against a reference. Either may be a sample."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.errors import ArgumentError
from kernelscope.execution.interpreter.launcher import interpret
from kernelscope.execution.runtime.arguments import parse_type
from kernelscope.execution.runtime.binding import Buffer
from kernelscope.execution.runtime.tasks import Task
from kernelscope.records.listing import Argument
from kernelscope.records.profile import Profile
from kernelscope.studies.measuring.accuracy import differing, distance, numbers_of, reference_numbers, scaled_error

Numbers = NDArray[Any]
Places = NDArray[np.intp]

_DENSE = 0.25  # of a buffer; what a sample writes of a sparser output says little of the whole
_TOO_FEW, _OFF = 0.75, 0.005  # of the outputs that were expected


@dataclass(frozen=True)
class Agreement:
    """``error`` is None if nothing could be compared, and infinite for a difference that is no matter of rounding."""

    error: float | None
    reason: str | None = None


@dataclass(frozen=True)
class Observed:
    """The numbers of each output before and after a run. A struct's fields are ``name``, ``name#1`` and so on."""

    task: Task
    before: Mapping[str, Numbers]
    after: Mapping[str, Numbers]
    printed: str
    profile: Profile
    in_one_group: Mapping[str, int]
    """How many numbers a whole group changes, where that is known."""

    @cached_property
    def changed(self) -> dict[str, Places]:
        return {name: _differing(numbers, self.before[name]) for name, numbers in self.after.items()}

    @property
    def is_whole(self) -> bool:
        return self.profile.scale == 1

    def is_shared(self, name: str) -> bool:
        """Whether groups add to it, so that a sample leaves none of it final."""
        return any(x.direction == "atomic" and x.buffer == name.partition("#")[0] for x in self.profile.accesses)

    def total(self, name: str) -> float:
        """The numbers that the whole launch would change. Groups at the edges may be partly idle."""
        sampled = len(self.changed[name]) * self.profile.scale
        return max(sampled, self.in_one_group.get(name, 0) * self.task.grid.group_count)


def observe(task: Task, groups: NDArray[np.int64], in_one_group: Mapping[str, int]) -> Observed:
    task = replace(task, groups=groups, budget=None)
    run, profile = interpret(task)
    start = task.bound.outputs({each: each.content for each in task.bound.values if isinstance(each, Buffer)})
    written = [each for each in task.listing.signature.arguments if each.name in run.outputs and not each.read_only]

    def numbers(outputs: Mapping[str, Numbers]) -> dict[str, Numbers]:
        return {key: part for x in written for key, part in _named(x.name, numbers_of(outputs[x.name], x))}

    return Observed(task, numbers(start), numbers(run.outputs), run.printed, profile, in_one_group)


def between(got: Observed, expected: Observed) -> Agreement:
    if not expected.printed and not any(map(len, expected.changed.values())):
        if got.printed or any(map(len, got.changed.values())):
            return Agreement(math.inf, "it writes outputs where the original writes none")
        return Agreement(None, "on these inputs the kernel changes no output, so there was nothing to compare")
    grids = got.task.grid, expected.task.grid
    same_items = grids[0].global_size == grids[1].global_size and got.profile.work_items == expected.profile.work_items
    is_like = same_items or (got.is_whole and expected.is_whole)
    if is_like and sorted(got.printed.split("\n")) != sorted(expected.printed.split("\n")):
        return Agreement(math.inf, "it prints something else")
    # Another point of a space may share the outputs among the same work-items in another way.
    is_remapped = got.task.row.entry.variant.macros != expected.task.row.entry.variant.macros
    parts = [Agreement(0)] if is_like else []
    for name, theirs in expected.changed.items():
        if len(got.after.get(name, ())) != len(expected.after[name]):
            return Agreement(None, f"the buffer {name} has another size, so it cannot be compared")
        if is_like and (got.is_whole or expected.is_shared(name) or not is_remapped):
            parts.append(
                _at(name, _differing(got.after[name], expected.after[name]), got, expected.after[name], theirs)
            )
        elif len(theirs):
            total = expected.total(name) if not expected.is_shared(name) else None
            parts.append(_sampled(name, got, expected.after[name], theirs, total))
    return _worst(parts)


def with_reference(got: Observed, reference: Mapping[str, Numbers]) -> Agreement:
    parts = []
    for argument in (each for each in got.task.listing.signature.arguments if each.name in reference):
        size = len(got.after[argument.name])
        for name, expected in _named(argument.name, reference_numbers(reference[argument.name], argument, size)):
            if len(expected) != len(got.after.get(name, ())):
                sizes = f"{len(expected):,} numbers, and the output has {size:,}"
                raise ArgumentError(f"The reference for {argument.name!r} has {sizes}.")
            due = np.flatnonzero(distance(got.before[name], expected))
            if got.is_whole:
                parts.append(_at(name, np.flatnonzero(distance(got.after[name], expected)), got, expected, due))
            elif len(due):
                parts.append(_sampled(name, got, expected, due, len(due), is_complete=True))
    return _worst(parts)


def buffer_for(reference: Numbers, argument: Argument) -> Numbers:
    """An output as large as its reference, which may be in another precision."""
    kind = parse_type(argument.type)
    return np.zeros(reference.shape, kind.element if kind and reference.dtype.kind in "biuf" else reference.dtype)


def _sampled(
    name: str, got: Observed, expected: Numbers, due: Places, total: float | None, *, is_complete: bool = False
) -> Agreement:
    """``due`` are places that the whole launch must change, of ``total`` in all."""
    mine = got.changed[name]
    if total is None or got.is_shared(name):
        return Agreement(None, f"all groups add to {name}, and the launch is too long to run whole")
    if total >= _DENSE * len(expected):
        share, last = got.total(name) / total, mine[-1] if len(mine) else -1
        is_short = last < due[-1] and share < 1 - _OFF
        if is_short or (share < _TOO_FEW and not np.isin(due, mine, kind="table").all()):
            return Agreement(math.inf, f"it writes only about {share:.0%} of what is expected of {name}")
        if last > due[-1] and share > 1 + _OFF and not is_complete:
            return Agreement(math.inf, f"it writes {name}[{last}], past the last output")
    if not len(places := mine if is_complete else np.intersect1d(mine, due, assume_unique=True)):
        return Agreement(None, f"the launch is too long to run whole, and the samples wrote different parts of {name}")
    return _at(name, places, got, expected, due)


def _at(name: str, places: Places, got: Observed, expected: Numbers, outputs: Places) -> Agreement:
    """``outputs`` are places that the kernel is to write, which tell how large its results are."""
    if not len(places):
        return Agreement(0)
    errors = scaled_error(got.after[name][places], expected[places], expected[outputs])
    at = places[errors.argmax()]
    reason = f"{name.partition('#')[0]}[{at}] is {got.after[name][at]!s}, and {expected[at]!s} was expected"
    return Agreement(float(errors.max()), reason)


def _worst(parts: Iterable[Agreement]) -> Agreement:
    """A difference that rounding cannot explain outranks a part that is unknown, and that outranks the rest."""
    nothing = Agreement(None, "on these inputs the kernel changes no output, so there was nothing to compare")
    return max(parts, key=lambda each: 0.01 if each.error is None else each.error, default=nothing)


def _named(name: str, fields: Iterable[Numbers]) -> Iterator[tuple[str, Numbers]]:
    return ((f"{name}#{at}" if at else name, field) for at, field in enumerate(fields))


def _differing(first: Numbers, second: Numbers) -> Places:
    return np.flatnonzero(differing(first, second))
