"""Which channels of the GPRs are taken at each time, for spans to be added and asked about in any order."""

import functools
import operator
from collections.abc import Iterable

Span = tuple[int, int]
"""From one time to another, less the last."""

_STRETCH = 32  # times that are summed up together, so that a long span does not take a step for each


class Timeline:
    """A set of channels is a bit mask."""

    def __init__(self, length: int) -> None:
        self._at = [0] * (length + _STRETCH)
        self._throughout = [0] * (length // _STRETCH + 2)
        self._somewhere = [0] * (length // _STRETCH + 2)

    def take(self, spans: Iterable[Span], channels: int) -> None:
        at, throughout, somewhere = self._at, self._throughout, self._somewhere
        for start, stop in spans:
            whole, ends = _cut(start, stop)
            for stretch in range(*whole):
                throughout[stretch] |= channels
                somewhere[stretch] |= channels
            for first, last in ends:
                somewhere[first // _STRETCH] |= channels
                at[first:last] = [mask | channels for mask in at[first:last]]

    def taken(self, spans: Iterable[Span]) -> int:
        """The channels that are taken at any time in them."""
        masks: list[int] = []
        for start, stop in spans:
            whole, ends = _cut(start, stop)
            masks += self._somewhere[whole[0] : whole[1]]
            for first, last in ends:
                masks += self._at[first:last]
                masks.append(self._throughout[first // _STRETCH])
        return functools.reduce(operator.or_, masks, 0)


def _cut(start: int, stop: int) -> tuple[Span, list[Span]]:
    """The stretches that a span covers whole, by number, and the rest of it, in pieces that each lie in one."""
    first, last = -(-start // _STRETCH), stop // _STRETCH
    if first > last:
        return (0, 0), [(start, stop)]
    return (first, last), [(a, b) for a, b in ((start, first * _STRETCH), (last * _STRETCH, stop)) if a < b]
