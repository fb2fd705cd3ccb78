"""What repeated times say, and whether two sets of them differ by more than noise."""

import math
from collections.abc import Sequence
from typing import Literal

import numpy as np

Verdict = Literal["baseline", "faster", "slower", "within noise", "too few runs"]

_FEWEST_RUNS = 5  # with fewer, not even times that all lie apart reach the confidence below
_CONFIDENT_Z = 2.576  # 99%
_SMALLEST_DIFFERENCE = 0.02  # two builds of one kernel differ by about this, from where they lie in memory


def spread(times: Sequence[float]) -> float | None:
    """The interquartile range, as a share of the median."""
    low, median, high = np.percentile(times, [25, 50, 75])
    return float((high - low) / median) if len(times) > 1 and median else None


def verdict(times: Sequence[float], baseline: Sequence[float]) -> Verdict:
    """A difference counts if the middle halves of the times lie apart, and a rank test is 99% sure of it."""
    if min(len(times), len(baseline)) < _FEWEST_RUNS:
        return "too few runs"
    ours, theirs = np.percentile(times, [25, 50, 75]), np.percentile(baseline, [25, 50, 75])
    overlap = ours[0] <= theirs[2] and theirs[0] <= ours[2]
    is_small = abs(ours[1] - theirs[1]) <= _SMALLEST_DIFFERENCE * theirs[1]
    if overlap or is_small or abs(_rank_score(times, baseline)) < _CONFIDENT_Z:
        return "within noise"
    return "faster" if ours[1] < theirs[1] else "slower"


def _rank_score(first: Sequence[float], second: Sequence[float]) -> float:
    """Mann and Whitney's U, in standard deviations from what chance would give."""
    ordered, pairs = np.sort(second), len(first) * len(second)
    wins = (np.searchsorted(ordered, first, "left") + np.searchsorted(ordered, first, "right")).sum() / 2
    return float(wins - pairs / 2) / math.sqrt(pairs * (len(first) + len(second) + 1) / 12)
