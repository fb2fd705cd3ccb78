"""Choose what to build next. The estimator names a point, and the nearest allowed, new one is taken."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

import numpy as np
from numpy.typing import NDArray

from kernelscope.records.space import ABSENT, Indices, Space, Value

_NEIGHBOURS = 64
_NICHE = 0.45
_OTHER_CHOICE = 0.5  # how far apart two values with no order are; the ends of an ordered axis are 1 apart


class _Scale:
    """An axis as the search sees it: numbers by their rank, and anything else as choices with no order."""

    def __init__(self, values: Sequence[Value], may_be_absent: bool) -> None:
        is_range = isinstance(values, range)
        is_numeric = is_range or not any(isinstance(value, str) for value in values)
        self.is_ordered = is_numeric and len(values) > 2 and not may_be_absent
        self.indices: Sequence[int] = range(ABSENT * may_be_absent, len(values))
        self._ranks: Mapping[int, int] | None = None
        if self.is_ordered and not is_range:
            self.indices = sorted(self.indices, key=lambda at: float(values[at]))
            self._ranks = {at: rank for rank, at in enumerate(self.indices)}

    def rank(self, index: int) -> int:
        return self._ranks[index] if self._ranks else self.indices.index(index)


class Proposer:
    """It gives no point twice. ``pool`` is a sample of the allowed points in random order, and may be all of them."""

    def __init__(self, space: Space, pool: Sequence[Indices], seed: int) -> None:
        self._space, self._pool, self._random = space, pool, Random(seed)
        absent = [any(point[axis] == ABSENT for point in space.listed or ()) for axis in range(len(space.axes))]
        self._scales = [_Scale(*each) for each in zip(space.axes.values(), absent, strict=True)]
        self._pool_ranks = self._ranks(pool)
        self.taken: set[Indices] = set()

    @property
    def untried(self) -> Iterator[Indices]:
        """The rest of the pool."""
        return (point for point in self._pool if self.is_open(point))

    def take(self, point: Indices | None) -> list[Indices]:
        """The point, or nothing if it was taken before or is not allowed."""
        if point is None or not self.is_open(point):
            return []
        self.taken.add(point)
        return [point]

    def at_random(self, count: int) -> list[Indices]:
        return [point for _ in range(count) for point in self.take(next(self.untried, None))]

    def near(self, target: Indices) -> list[Indices]:
        """The closest point that is still to be had, if any is."""
        local = [] if self._space.listed else [target, *self._neighbours(target)]
        points, ranks = [*local, *self._pool], np.vstack([self._ranks(local), self._pool_ranks])
        closest = (points[at] for at in np.argsort(self._distances(ranks, self._ranks([target])), kind="stable"))
        return self.take(next(filter(self.is_open, closest), None))

    def promising(self, costs: Mapping[Indices, float], count: int) -> list[Indices]:
        """The cost of a point that cannot win is infinite."""
        from kernelscope.studies.tuning.parzen import suggest  # Optuna is slow to import, and a view never needs it

        axes = [(len(scale.indices), scale.is_ordered) for scale in self._scales]
        seen = list(zip(self._ranks(list(costs)).tolist(), costs.values(), strict=True))
        asked = suggest(axes, seen, count, self._random.getrandbits(32))
        targets = (tuple(x.indices[rank] for x, rank in zip(self._scales, ranks, strict=True)) for ranks in asked)
        return [point for target in targets for point in self.near(target)]

    def crowded(self, points: Sequence[Indices]) -> list[bool]:
        """For points from the best down: whether each is much like a better one that leads its part of the space."""
        ranks, leaders = self._ranks(points), list[int]()
        for at in range(len(points)):
            if not leaders or self._distances(ranks[leaders], ranks[at]).min() >= _NICHE:
                leaders.append(at)
        return [at not in leaders for at in range(len(points))]

    def _distances(self, ranks: NDArray[np.int64], origin: NDArray[np.int64]) -> NDArray[np.float64]:
        gaps, lengths = ranks - origin, np.array([max(len(scale.indices) - 1, 1) for scale in self._scales], float)
        apart = np.where([scale.is_ordered for scale in self._scales], gaps / lengths, (gaps != 0) * _OTHER_CHOICE)
        return np.asarray(np.linalg.norm(apart, axis=1), float)

    def is_open(self, point: Indices) -> bool:
        return point not in self.taken and self._space.allows(point)

    def _neighbours(self, point: Indices) -> Iterator[Indices]:
        for _ in range(_NEIGHBOURS):
            moved = list(point)
            for axis in self._random.choices(range(len(point)), k=self._random.choice((1, 1, 2))):
                scale = self._scales[axis]
                step = self._random.choice((-1, 1)) if scale.is_ordered else self._random.randrange(len(scale.indices))
                moved[axis] = scale.indices[(scale.rank(moved[axis]) + step) % len(scale.indices)]
            yield tuple(moved)

    def _ranks(self, points: Sequence[Indices]) -> NDArray[np.int64]:
        rows = [[scale.rank(at) for scale, at in zip(self._scales, point, strict=True)] for point in points]
        return np.array(rows, np.int64).reshape(len(points), len(self._scales))
