"""Hold each trial's outputs against a reference, or against the first trial that ran."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.errors import ArgumentError
from kernelscope.execution.device.records import HostMemory
from kernelscope.execution.runtime.arguments import parse_type
from kernelscope.studies.measuring.accuracy import Errors, combined, compare, differing, numbers_of, reference_numbers
from kernelscope.studies.measuring.trials import Trial

Fields = list[NDArray[Any]]
"""The numbers of a buffer, as :func:`numbers_of` gives them, or a mark for each."""

_KEPT_BYTES = 1 << 29


class Checker:
    """``outputs`` limits the check to some buffers. By default it covers all that both sides may write.

    A trial has errors only if it was held against something else.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        memory: Mapping[int, HostMemory],
        reference: Any,
        outputs: Sequence[str],
        tolerance: float,
    ) -> None:
        written = sorted({s.name for trial in trials for call in trial.calls for s in call.memory if s.writable})
        self._memory, self._outputs, self._tolerance = memory, outputs, tolerance
        self._reference = references_by_name(reference, outputs or written) if written else {}
        self._baselines: dict[int, Trial] = {}
        self._room = _KEPT_BYTES
        if written and (unknown := [name for name in (*outputs, *self._reference) if name not in written]):
            raise ArgumentError(f"{unknown[0]!r} is no output. The kernels may write: {', '.join(written)}.")

    def check(self, trial: Trial, results: dict[str, NDArray[Any]]) -> None:
        """Set the trial's errors and cautions. Its outputs are kept while there is room, and a baseline's always."""
        baseline = self._baselines.setdefault(trial.group, trial)
        self._room -= sum(array.nbytes for array in results.values())
        if baseline is trial or self._room >= 0:
            trial.outputs = results
        names = [name for name in sorted(results) if name in (self._outputs or self._reference or results)]
        changed = {name: self._changed(trial, name, results[name]) for name in names}
        trial.cautions += filter(None, (_unwritten(trial, name, changed[name]) for name in names))
        errors = []
        for name in names:
            got = numbers_of(results[name], trial.types[name])
            if name in self._reference:
                errors += self._with_reference(name, got, trial)
            elif baseline is not trial:
                errors += self._with_baseline(name, got, trial, baseline, is_changed=_any(changed[name]))
        trial.errors = combined(errors)
        if not any(map(_any, changed.values())):
            trial.cautions.append("On these inputs, the run changed no output.")
        elif baseline is not trial and not errors:
            trial.cautions.append("No output could be compared with the baseline's, so it is not known to be right.")

    def _with_reference(self, name: str, got: Fields, trial: Trial) -> list[Errors]:
        expected = reference_numbers(self._reference[name], trial.types[name], len(got[0]))
        if list(map(len, got)) != list(map(len, expected)):
            sizes = f"{sum(map(len, expected)):,} numbers, and the output has {sum(map(len, got)):,}"
            raise ArgumentError(f"The reference for {name!r} has {sizes}.")
        with np.errstate(all="ignore"):
            due = [x != y.astype(x.dtype) for x, y in zip(self._before(trial, name), expected, strict=True)]
        return self._compared(name, got, expected, due)

    def _with_baseline(
        self, name: str, got: Fields, trial: Trial, baseline: Trial, *, is_changed: bool
    ) -> list[Errors]:
        """A buffer that neither changes is an input, and that it is the same for both shows nothing."""
        if not (baseline.outputs and name in baseline.outputs):
            return []
        expected = numbers_of(baseline.outputs[name], baseline.types[name])
        due = self._changed(baseline, name, baseline.outputs[name])
        if not (is_changed or _any(due)):
            return []
        if list(map(len, got)) != list(map(len, expected)):
            trial.cautions.append(f"The buffer {name} has another size than the baseline's, so it was not compared.")
            return []
        return self._compared(name, got, expected, due)

    def _compared(self, name: str, got: Fields, expected: Fields, due: Fields) -> list[Errors]:
        """``due`` marks the places that the kernel is to write, which tell how large its results are."""
        fields = zip(got, expected, due, strict=True)
        return [compare(name, mine, theirs, self._tolerance, theirs[written]) for mine, theirs, written in fields]

    def _before(self, trial: Trial, name: str) -> Fields:
        key = next(slot.key for call in trial.calls for slot in call.memory if slot.name == name)
        return numbers_of(self._memory[key].array, trial.types[name])

    def _changed(self, trial: Trial, name: str, result: NDArray[Any]) -> Fields:
        return list(map(differing, self._before(trial, name), numbers_of(result, trial.types[name])))


def _any(marks: Fields) -> bool:
    return any(each.any() for each in marks)


def _unwritten(trial: Trial, name: str, changed: Fields) -> str | None:
    """A write of the old value cannot be seen, so a launch with a work-item for each element is not doubted."""
    count, size = max((int(each.sum()), len(each)) for each in changed)
    kind, items = parse_type(trial.types[name].type), max(math.prod(call.global_size) for call in trial.calls)
    if 0 < 2 * count < size and items * (kind.count if kind else 1) < size:
        return (
            f"A launch of {items:,} work-items changed only {count:,} of the {size:,} numbers in {name}. "
            "Is the global size right?"
        )
    return None


def references_by_name(reference: Any, written: Sequence[str]) -> dict[str, NDArray[Any]]:
    if reference is None:
        return {}
    if not isinstance(reference, Mapping):
        if len(written) != 1:
            raise ArgumentError(
                f"Name the output that the reference is for. The kernels may write: {', '.join(written)}."
            )
        reference = {written[0]: reference}
    arrays = {name: np.asarray(value) for name, value in reference.items()}
    for name, array in arrays.items():
        if array.dtype.kind not in "biufcV" or array.dtype.hasobject:
            raise ArgumentError(f"The reference for {name!r} must be an array of numbers, not of {array.dtype}.")
    return arrays
