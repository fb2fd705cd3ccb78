"""Hold each trial's outputs against a reference, or against the first trial that ran."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.errors import ArgumentError
from kernelscope.studies.measuring.accuracy import Errors, combined, compare, numbers_of, reference_numbers
from kernelscope.studies.measuring.trials import Trial

_KEPT_BYTES = 1 << 29


class Checker:
    """``outputs`` limits the check to some buffers. By default it covers all that both sides may write."""

    def __init__(self, trials: Sequence[Trial], reference: Any, outputs: Sequence[str], tolerance: float) -> None:
        written = sorted({s.name for trial in trials for call in trial.calls for s in call.memory if s.writable})
        self._outputs, self._tolerance = outputs, tolerance
        self._reference = references_by_name(reference, outputs or written) if written else {}
        self._baselines: dict[int, Trial] = {}
        self._room = _KEPT_BYTES
        if written and (unknown := [name for name in (*outputs, *self._reference) if name not in written]):
            raise ArgumentError(f"{unknown[0]!r} is no output. The kernels may write: {', '.join(written)}.")

    def check(self, trial: Trial, results: dict[str, NDArray[Any]]) -> None:
        """Set the trial's errors. Its outputs are kept while there is room, and a baseline's always."""
        baseline = self._baselines.setdefault(trial.group, trial)
        self._room -= sum(array.nbytes for array in results.values())
        if baseline is trial or self._room >= 0:
            trial.outputs = results
        names = [name for name in results if name in (self._outputs or self._reference or results)]
        trial.errors = combined(each for name in names for each in self._errors(name, results[name], trial, baseline))

    def _errors(self, name: str, result: NDArray[Any], trial: Trial, baseline: Trial) -> Iterator[Errors]:
        got = numbers_of(result, trial.types[name])
        if name in self._reference:
            expected = reference_numbers(self._reference[name], trial.types[name], len(got[0]))
        elif baseline.outputs and name in baseline.outputs:
            expected = numbers_of(baseline.outputs[name], baseline.types[name])
        else:
            return
        if list(map(len, got)) == list(map(len, expected)):
            yield from (compare(name, *pair, self._tolerance) for pair in zip(got, expected, strict=True))
        elif name in self._reference:
            sizes = f"{sum(map(len, expected)):,} numbers, and the output has {sum(map(len, got)):,}"
            raise ArgumentError(f"The reference for {name!r} has {sizes}.")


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
