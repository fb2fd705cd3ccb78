"""Which parameters matter."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from kernelscope.records.space import Value
from kernelscope.studies.tuning.candidates import Candidate

_MOST_LEVELS = 8
_BUILDS_AN_EFFECT = 2
_OUTLIERS = 10  # the slowest of so many builds counts as no slower than the next
_CLEAR = 10  # times the variance that the fit leaves to one build; below that, chance could give the shares


def importances(candidates: Sequence[Candidate], axes: Sequence[str]) -> dict[str, float | None]:
    """Each axis's share of what the axes explain of the logarithm of modelled time. None where the builds cannot tell.

    A search gathers its builds where several good values meet, so means by value would credit an idle axis with the
    others' effect. An axis is therefore credited with what a least-squares fit of all the axes loses without it.
    """
    running = [each for each in candidates if not each.is_out]
    times = np.log([each.cost for each in running])
    if len(times) > _OUTLIERS:  # one build that spills would be put down to whatever else is rare about it
        times = np.minimum(times, np.sort(times)[-1 - len(times) // _OUTLIERS])
    unknown: dict[str, float | None] = dict.fromkeys(axes)
    for most in range(_MOST_LEVELS, 1, -1):
        columns = {axis: _levels([each.values.get(axis) for each in running], most) for axis in axes}
        varied = {axis: each for axis, each in columns.items() if each.shape[1] > 1}
        effects = sum(each.shape[1] - 1 for each in varied.values())
        if len(running) > effects * (_BUILDS_AN_EFFECT if len(varied) > 1 else 1):
            break
    else:
        return unknown
    if not varied:
        return unknown
    left, rank = _fit(list(varied.values()), times)
    noise, losses = left / max(len(running) - rank, 1), {}
    for axis in varied:
        without, lesser = _fit([each for name, each in varied.items() if name != axis], times)
        if lesser < rank:  # or it moved only with others
            losses[axis] = max(without - left - (rank - lesser) * noise, 0)
    total = sum(losses.values())
    if (total < 1e-9 or total < _CLEAR * noise) and np.ptp(times) > 1e-6:
        return unknown
    return unknown | {axis: round(loss / total, 6) if total >= 1e-9 else 0.0 for axis, loss in losses.items()}


def _levels(values: Sequence[Value | None], most: int) -> NDArray[np.float64]:
    """A column for each value, or for each run of them where there are many numbers."""
    distinct = list(dict.fromkeys(values))
    count = len(distinct)
    if all(isinstance(value, int | float) for value in distinct):
        distinct, count = sorted(distinct, key=lambda value: float(value or 0)), min(count, most)
    levels = {value: at * count // len(distinct) for at, value in enumerate(distinct)}
    return np.eye(count)[[levels[value] for value in values]]


def _fit(columns: Sequence[NDArray[np.float64]], times: NDArray[np.float64]) -> tuple[float, int]:
    """The squared error that is left, and the number of effects that the fit has."""
    design = np.hstack([np.ones((len(times), 1)), *columns])
    effects, _, rank, _ = np.linalg.lstsq(design, times, rcond=None)
    return float(((design @ effects - times) ** 2).sum()), int(rank)
