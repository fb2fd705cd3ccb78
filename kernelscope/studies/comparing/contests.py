"""Which of several builds is the fastest, and how clearly."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.comparing.speeds import ON_TRIPS
from kernelscope.studies.findings.launches import launch_faults


@dataclass(frozen=True)
class Entrant:
    """``speed`` is against the baseline."""

    row: KernelResult
    name: str
    speed: float


@dataclass(frozen=True)
class Contest:
    """The builds that share a baseline. There is no ``winner`` unless one has an estimate and can be launched."""

    baseline: KernelResult
    other: KernelResult
    """Any of the rest, which shows what they differ in."""
    winner: Entrant | None
    ties: Sequence[Entrant]
    """Those that the model cannot tell from the winner."""
    lead: Pair | None
    """From a build that is clearly slower to the winner: from the baseline if it is, else from the next best."""
    passed_over: int
    """How many seem faster, but do far less work or cannot be launched."""
    undecided: Sequence[Pair]
    """Those whose verdict depends on assumed trips. Any of them could be the fastest."""

    @property
    def is_clear(self) -> bool:
        return bool(self.lead and self.lead.verdict == "faster" and not self.undecided)


def contests(pairs: Sequence[Pair]) -> list[Contest]:
    groups: dict[KernelResult, list[Pair]] = {}
    for pair in pairs:
        groups.setdefault(pair.before, []).append(pair)
    return [_contest(group) for group in groups.values()]


def _contest(pairs: Sequence[Pair]) -> Contest:
    base, other, by_row = pairs[0].before, pairs[0].after, {pair.after: pair for pair in pairs}
    first = Entrant(base, pairs[0].names[0], 1)
    entrants = [first] * bool(base.figures["throughput"])
    entrants += (Entrant(pair.after, pair.names[1], speed) for pair in pairs if (speed := pair.speedup))
    undecided = [pair for pair in pairs if not pair.speedup and pair.verdict == ON_TRIPS]
    entrants.sort(key=lambda each: -each.speed)

    def may_win(each: Entrant) -> bool:
        peers = pairs[0].peers
        lack = by_row[each.row].lack if each is not first else peers and peers.idleness(base)
        return not lack and not any(launch_faults(each.row))

    place = next((place for place, each in enumerate(entrants) if may_win(each)), None)
    if place is None:
        return Contest(base, other, None, (), None, len(entrants), undecided)
    winner, *others = entrants[place:]
    ties = [each for each in others if winner.row.accuracy.verdict(winner.speed / each.speed) != "faster"]
    slower = others[len(ties) :]
    rival = first if first in slower else next(iter(slower), None)
    lead = Pair(rival.row, winner.row, (rival.name, winner.name)) if rival else None
    return Contest(base, other, winner, ties, lead, place, undecided)
