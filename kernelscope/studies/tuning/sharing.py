"""The best single configuration for several cards."""

import statistics
from collections.abc import Sequence

from kernelscope.records.space import Indices
from kernelscope.studies.tuning.candidates import Candidate, ranked


def shared_points(cards: Sequence[list[Candidate]]) -> list[tuple[Indices, float]]:
    """What every card has built and none has ruled out, the best first; each with its modelled slowdown.

    That is the geometric mean over the cards of its time over the card's least, so a slow card counts for no more.
    """
    if not all(rankings := [ranked(candidates) for candidates in cards]):
        return []
    bests = [min(each.cost for each in ranking) for ranking in rankings]
    costs = [{each.point: each.cost for each in candidates if not each.is_out} for candidates in cards]
    slowdowns = {
        point: statistics.geometric_mean(own[point] / best for own, best in zip(costs, bests, strict=True))
        for point in costs[0]
        if all(point in own for own in costs)
    }
    return sorted(slowdowns.items(), key=lambda each: each[1])
