"""A space of configurations with rules on them. It is walked or sampled, and never held whole."""

import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random

Value = int | float | str
Indices = tuple[int, ...]
"""A point, as the place of its value on each axis."""
ABSENT = -1
"""The index of an axis that a listed point does not name."""

MAX_STEPS = 3_000_000
_DRAWS_FOR_EACH, _WALKED_FOR_EACH = 10, 25
_RESTART_STEPS = 20_000


class TooSparseError(Exception):
    """A walk ran out of steps before it had seen all of the space."""


@dataclass(frozen=True)
class Rule:
    """``allows`` reads only the axes in ``names``, so it is asked as soon as those are chosen."""

    names: frozenset[str]
    allows: Callable[[Mapping[str, Value]], bool]


@dataclass(frozen=True)
class Space:
    """The ``listed`` points, or else every combination of the axes; of those, what the rules allow."""

    axes: Mapping[str, Sequence[Value]]
    listed: Sequence[Indices] | None = None
    rules: Sequence[Rule] = ()

    @property
    def size(self) -> int:
        """Before the rules."""
        return math.prod(map(len, self.axes.values())) if self.listed is None else len(self.listed)

    def restricted(self, rules: Sequence[Rule]) -> "Space":
        return replace(self, rules=(*self.rules, *rules))

    def values(self, point: Indices) -> dict[str, Value]:
        return {name: axis[at] for (name, axis), at in zip(self.axes.items(), point, strict=True) if at != ABSENT}

    def find(self, values: Mapping[str, object]) -> Indices | None:
        """The point with these values, if the axes have them."""
        point = []
        for name, axis in self.axes.items():
            alike = (at for at, value in enumerate(axis) if str(value) == str(values[name]))
            if (at := next(alike, None) if name in values else ABSENT) is None:
                return None
            point.append(at)
        is_inside = ABSENT not in point if self.listed is None else tuple(point) in self.listed
        return tuple(point) if is_inside else None

    def allows(self, point: Indices) -> bool:
        values = self.values(point)
        return all(rule.allows(values) for rule in self.rules)

    def walk(self, steps: int = MAX_STEPS, random: Random | None = None) -> Iterator[Indices]:
        """The allowed points, from the first, or from anywhere by ``random``. Raises TooSparseError after ``steps``.

        A choice that breaks a rule is dropped with all that would follow from it.
        """
        if self.listed is not None:
            yield from filter(self.allows, self.listed)
            return
        ruled = (name for rule in sorted(self.rules, key=self._breadth) for name in self.axes if name in rule.names)
        order = list(dict.fromkeys([*ruled, *self.axes]))
        due: list[list[Rule]] = [[] for _ in range(len(order) + 1)]
        for rule in self.rules:
            due[max((order.index(name) + 1 for name in rule.names), default=0)].append(rule)
        values: dict[str, Value] = {}
        chosen, left = dict.fromkeys(self.axes, 0), steps

        def descend(depth: int) -> Iterator[Indices]:
            nonlocal left
            if depth == len(order):
                yield tuple(chosen.values())
                return
            name, rules = order[depth], due[depth + 1]
            axis = self.axes[name]
            start = random.randrange(len(axis)) if random else 0
            for at in itertools.chain(range(start, len(axis)), range(start)):
                if (left := left - 1) < 0:
                    raise TooSparseError
                chosen[name], values[name] = at, axis[at]
                if all(rule.allows(values) for rule in rules):
                    yield from descend(depth + 1)

        if all(rule.allows(values) for rule in due[0]):
            yield from descend(0)

    def sample(self, count: int, random: Random) -> tuple[list[Indices], bool]:
        """Up to ``count`` allowed points in random order, and whether there are known to be no others."""
        draws = _DRAWS_FOR_EACH * count
        found = dict.fromkeys(itertools.islice(filter(self.allows, self._draws(draws, random)), count))
        is_whole = len(found) < count and (self.listed is not None or self.size <= draws)
        if is_whole or len(found) >= count // _DRAWS_FOR_EACH:
            return list(found), is_whole
        # Chance finds too few, so the rules must lead.
        walked, is_whole = _gathered(self.walk(), _WALKED_FOR_EACH * count)
        if not is_whole:  # the start of a walk is one corner of the space
            for _ in range(MAX_STEPS // _RESTART_STEPS):
                found |= dict.fromkeys(_gathered(self.walk(_RESTART_STEPS, random), 1)[0])
        found |= dict.fromkeys(random.sample(walked, min(count, len(walked))))
        return list(found)[:count], is_whole and len(walked) <= count

    def _draws(self, count: int, random: Random) -> Iterator[Indices]:
        """A list, or a product of at most so many points, comes whole."""
        lengths = list(map(len, self.axes.values()))
        if self.listed is None and self.size > count:
            return (tuple(map(random.randrange, lengths)) for _ in range(count))
        every = list(itertools.product(*map(range, lengths))) if self.listed is None else self.listed
        return iter(random.sample(every, len(every)))

    def _breadth(self, rule: Rule) -> int:
        return math.prod(len(self.axes[name]) for name in rule.names)


def _gathered(points: Iterator[Indices], most: int) -> tuple[list[Indices], bool]:
    """The start of a walk, and whether that is all of it."""
    found: list[Indices] = []
    try:
        for point in points:
            found.append(point)
            if len(found) >= most:
                return found, False
    except TooSparseError:
        return found, False
    return found, True
