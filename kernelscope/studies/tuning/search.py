"""The search on one card: what to build next, and which builds to check."""

import itertools
import math
from collections.abc import Sequence
from random import Random

from kernelscope.records.space import Indices, Rule, Space
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.pairs import LESS_WORK
from kernelscope.studies.comparing.work import busiest, idleness
from kernelscope.studies.tuning.candidates import Candidate, Rejection, ranked
from kernelscope.studies.tuning.proposals import Proposer
from kernelscope.studies.tuning.referee import Referee, fits_better, misfits

_FEWEST_POOLED = 200
_RANDOM_SHARE, _MOST_RANDOM = 0.25, 24
_FEWEST_KNOWN = 3
_MOST_RIVALS = 2_000
_FOLLOWED_SHARE = 0.1  # of the builds: the best, near which the estimator draws
_EXPLORING_SHARE = 0.8
# The model's errors are alike for configurations that are alike. So one that resembles a faster one counts as so much
# slower: while exploring, that the search may keep up several leads, and in the shortlist, that it may hold them.
_CROWDING_WHILE_EXPLORING, _CROWDING_IN_SHORTLIST = 1.5, 1.2
_FIRST_IN_FULL, _PRECEDENTS = 24, 2


class CardSearch:
    """Only the fastest builds are checked, and before the search may follow them."""

    def __init__(self, device: str, budget: int, shortlist: int) -> None:
        self.device, self.budget, self._shortlist = device, budget, shortlist
        self.candidates: list[Candidate] = []
        self.referee: Referee | None = None
        self.is_exhausted = False
        self._next_in_full = _FIRST_IN_FULL

    def open(self, space: Space, rules: Sequence[Rule], pool: Sequence[Indices], first: Indices, seed: int) -> None:
        """``rules`` are this card's own, and ``pool`` is a sample of what the others allow."""
        self._space, self._first = space.restricted(rules), first
        own = [point for point in pool if all(rule.allows(space.values(point)) for rule in rules)]
        if len(own) < max(_FEWEST_POOLED, self.budget) <= len(pool) < space.size:
            own = list(dict.fromkeys([*own, *self._space.sample(len(pool), Random(seed))[0]]))
        self.proposer = Proposer(self._space, own, seed)
        self.proposer.taken = {each.point for each in self.candidates}

    @property
    def left(self) -> int:
        return 0 if self.is_exhausted else self.budget - len(self.candidates)

    @property
    def standard(self) -> Candidate | None:
        return self.referee.standard if self.referee else None

    @property
    def leaders(self) -> list[Candidate]:
        """The shortlist, the winner first."""
        ranking = ranked(self.candidates)
        if any(each.measured_seconds for each in ranking):
            return ranking[: self._shortlist]
        chosen = list(self._handicapped(ranking, _CROWDING_IN_SHORTLIST))[: self._shortlist]
        return [each for each in ranking if each in chosen]

    @property
    def front(self) -> list[Candidate]:
        """The builds whose outputs agree, the fastest first. They may be yet to be sanitized."""
        return sorted((each for each in self.candidates if each.agrees), key=lambda each: each.cost) or self.leaders

    def at(self, point: Indices) -> Candidate | None:
        return next((each for each in self.candidates if each.point == point), None)

    def propose(self, count: int, wanted: Sequence[Indices]) -> list[Indices]:
        """Up to so many new points. Those that the user ``wanted`` tried come early."""
        proposer, points = self.proposer, list[Indices]()
        if not self.candidates:
            points, count = self._near_first(), 1
        elif not any(each.check and not each.is_out for each in self.candidates):
            points = [point for _ in range(-(-count // 2)) for point in self._near_first()]
        elif self._needs_second_opinion():
            points = proposer.take(self._rival())
        for point in wanted:
            points += proposer.take(point) if len(points) < count else []
        known = sum(not each.is_out for each in self.candidates)
        chance = min(_RANDOM_SHARE * self.budget, _MOST_RANDOM) - len(self.candidates) - len(points)
        points += proposer.at_random(min(count - len(points), count if known < _FEWEST_KNOWN else math.ceil(chance)))
        if len(points) < count and known >= _FEWEST_KNOWN:
            costs = self._handicapped(self.candidates, self._crowding)
            if self._crowding == 1:  # the estimator now keeps to the best lead, and the next ones get a last look
                others = list(self._handicapped(self.front, _CROWDING_WHILE_EXPLORING))[1:]
                points += [x for each in others[: (count - len(points)) // 2] for x in proposer.near(each.point)]
            points += proposer.promising(
                {x.point: costs.get(x, math.inf) for x in self.candidates}, count - len(points)
            )
        self.is_exhausted = not points
        return points

    def add(self, point: Indices, row: KernelResult, rejection: Rejection | None) -> None:
        self.candidates.append(Candidate(point, row, len(self.candidates) + 1, rejection))

    def review(self) -> None:
        """Check what the search would follow. The leader is sanitized each time that the builds have doubled."""
        built = len(self.candidates)
        self._check(min(math.ceil(_FOLLOWED_SHARE * built), self._shortlist), self._crowding, in_full=False)
        if built >= self._next_in_full:
            self._next_in_full = 2 * built
            self._check(1, 1, in_full=True)

    def settle(self) -> None:
        """Fill the shortlist with builds that have passed every check."""
        self._check(self._shortlist, 1, in_full=False)
        self._check(self._shortlist, _CROWDING_IN_SHORTLIST, in_full=True)

    def confirm(self, candidate: Candidate) -> bool:
        """Whether it may win, for which it is checked now if it was not before."""
        if self.referee and not (candidate.is_sanitized or candidate.is_out):
            self.referee.judge(candidate, in_full=True)
            self.settle()
        return candidate in ranked(self.candidates)

    @property
    def _crowding(self) -> float:
        return _CROWDING_WHILE_EXPLORING if len(self.candidates) < _EXPLORING_SHARE * self.budget else 1

    def _handicapped(self, candidates: Sequence[Candidate], crowding: float) -> dict[Candidate, float]:
        """Those that may still win, by their costs with the handicap for crowding; the least first."""
        running = sorted((each for each in candidates if not each.is_out), key=lambda each: (each.cost, each.number))
        crowded = self.proposer.crowded([each.point for each in running])
        costs = ((each, each.cost * crowding**is_crowded) for each, is_crowded in zip(running, crowded, strict=True))
        return dict(sorted(costs, key=lambda each: each[1]))

    def _check(self, count: int, crowding: float, *, in_full: bool) -> None:
        """From the fastest down, until so many stand."""
        if not (referee := self.referee):
            return
        if not referee.standard:
            referee.appoint(sorted(self.candidates, key=lambda each: self._distance(each.point)))
        self._drop_idle()
        while candidate := self._next_to_check(count, crowding, in_full):
            referee.judge(candidate, in_full=in_full)
            self._drop_idle()
        self._doubt_unchecked()

    def _next_to_check(self, count: int, crowding: float, in_full: bool) -> Candidate | None:
        running = [each for each in self.candidates if not each.is_out]
        rivals = (each for each in running if not each.check and self._fits_better(each.point))
        if self._needs_second_opinion() and (rival := next(rivals, None)):
            return rival
        standing = 0
        for candidate in self._handicapped([each for each in running if each.agrees or not each.check], crowding):
            if not candidate.check or (in_full and not candidate.is_sanitized):
                return candidate
            if (standing := standing + 1) == count:
                break
        return None

    def _drop_idle(self) -> None:
        """Builds that have lost their work look fastest. Once a few have proved wrong, the rest need no run."""
        if not (standard := self.standard):
            return
        lacks = {each: idleness(each.row, standard.row) for each in self.candidates if not each.rejection}
        for lack in filter(None, set(lacks.values())):
            alike = [each for each, own in lacks.items() if own == lack]
            if sum(each.is_out for each in alike) >= _PRECEDENTS and not any(each.agrees for each in alike):
                for each in alike:
                    if not each.check:
                        each.rejection = Rejection(LESS_WORK, f"It does {lack}, as did others that proved wrong.")

    def _doubt_unchecked(self) -> None:
        """Where no run can tell, a build that has lost its work is still no winner."""
        running = [each for each in self.candidates if not each.is_out]
        if unrun := [each for each in running if each.check and not each.agrees]:
            peer = busiest(each.row for each in running)
            for candidate in unrun:
                if lack := idleness(candidate.row, peer):
                    text = f"It could not be checked, and it does {lack}, unlike {peer.variant.label}."
                    candidate.rejection = Rejection(LESS_WORK, text)

    def _needs_second_opinion(self) -> bool:
        """Whether the standard may leave a remainder of the problem undone, and none that cannot has agreed with it."""
        referee = self.referee
        if not (referee and referee.compares_with_standard and (standard := referee.standard)):
            return False
        heard = [each for each in self.candidates if each.check and self._fits_better(each.point)]
        is_open = len(heard) < _FEWEST_KNOWN and not any(each.agrees for each in heard)
        return is_open and bool(misfits(standard.values, standard.row.launch))

    def _fits_better(self, point: Indices) -> bool:
        standard = self.standard
        return standard is not None and fits_better(self._space.values(point), standard)

    def _rival(self) -> Indices | None:
        """Of the new points that fit better than the standard, the one that fits best."""
        if not (standard := self.standard):
            return None
        space, launch = self._space, standard.row.launch
        odd = misfits(standard.values, launch)
        axes = zip(space.axes.items(), standard.point, strict=True)
        choices = [range(min(len(values), _MOST_RIVALS)) if name in odd else [at] for (name, values), at in axes]
        points = itertools.islice(space.listed or itertools.product(*choices), _MOST_RIVALS)
        rivals = (point for point in points if self._fits_better(point) and self.proposer.is_open(point))
        return min(rivals, key=lambda point: len(misfits(space.values(point), launch)), default=None)

    def _near_first(self) -> list[Indices]:
        if self._space.listed:
            return next(filter(None, map(self.proposer.take, self._space.listed)), [])
        return self.proposer.near(self._first)

    def _distance(self, point: Indices) -> tuple[int, ...]:
        """The standard is to be as like the user's first configuration as it can."""
        if self._space.listed:
            return (self._space.listed.index(point),)
        return sum(a != b for a, b in zip(point, self._first, strict=True)), *point
