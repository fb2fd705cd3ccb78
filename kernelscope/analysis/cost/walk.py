"""Follow sampled work-items through a kernel's control flow, to find how often each block runs.

Only what decides branches and addresses is computed. A loop with counters is not run: a few of its trips
stand for the rest.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from kernelscope.analysis.cost.induction import Bound, Induction
from kernelscope.analysis.cost.operations import Value
from kernelscope.analysis.cost.scenario import Assumption, Sample
from kernelscope.analysis.cost.strata import Stratum, divided, kinds_of, runs_of, share_of
from kernelscope.analysis.cost.trace import Trace
from kernelscope.analysis.cost.values import Values
from kernelscope.records.facts import Branch, Facts

_SAMPLED_TRIPS, _ROUGH_TRIPS = 200, 16  # for a whole nest of loops
_FEWEST_SAMPLES, _MOST_KINDS = 4, 40
_RUN_TRIPS, _RUN_VISITS = 1024, 4000  # the most that loops without counters are followed
_STAY, _AS_COMPUTED = -1, -2  # what a trip does at the loop's exits, if it does not name the block to leave by
_ONE = np.float64(1)


@dataclass
class _Arrival:
    """How often each work-item comes this way, how often its wavefront does for it, and the phis that it brings."""

    lanes: Value
    waves: Value
    phis: dict[int, Value] = field(default_factory=dict)

    def times(self, factor: Value) -> "_Arrival":
        return _Arrival(self.lanes * factor, self.waves * factor, self.phis)


_Arrivals = dict[int, _Arrival]


def walk(facts: Facts, sample: Sample) -> Trace:
    with np.errstate(all="ignore"):
        return _Walk(facts, sample).run()


class _Walk:
    def __init__(self, facts: Facts, sample: Sample) -> None:
        self.facts, self.scenario = facts, sample.scenario
        self.values, self.trace = Values(facts, sample), Trace(facts, sample)
        self.branches = {branch.block: branch for branch in facts.branches}
        self.inductions = [Induction(self.values, loop) for loop in range(len(facts.loops))]
        self.headers = {loop.block: index for index, loop in enumerate(facts.loops)}
        self.regions: dict[int | None, list[int]] = {loop: [] for loop in (None, *range(len(facts.loops)))}
        for index, block in enumerate(facts.blocks):
            self.regions[block.loop].append(index)
            if index in self.headers:
                self.regions[facts.loops[self.headers[index]].parent].append(index)
        self.trips: list[float] = []  # of the loops around the present block, the outermost first
        self.visits = 0

    def run(self) -> Trace:
        # Trips that rest on an assumed argument are not worth counting closely.
        self._region(None, _Arrival(_ONE, _ONE), _STAY, _ROUGH_TRIPS if self.values.bounds else _SAMPLED_TRIPS)
        return self.trace

    def _region(self, loop: int | None, start: _Arrival, leaving: int, budget: float) -> _Arrivals:
        """One trip of a loop, or the kernel. Returns what goes on to the header, or to blocks outside."""
        blocks = self.regions[loop]
        arrivals, waves = {blocks[0]: start}, dict[int | None, Value]()
        for index in blocks:
            if (arrival := arrivals.pop(index, None)) is None:
                continue
            # A wavefront that went both ways comes only once to where they meet.
            most: Value = waves.get(self.facts.blocks[index].dominator, start.waves)
            arrival.waves = np.minimum(arrival.waves, most)
            waves[index] = arrival.waves
            if self.facts.blocks[index].loop == loop:
                onward = self._block(index, arrival, leaving)
            else:
                onward = iter(self._loop(self.headers[index], arrival, budget).items())
            for target, each in onward:
                _join(arrivals, target, each)
        return arrivals

    def _block(self, index: int, arrival: _Arrival, leaving: int) -> Iterator[tuple[int, _Arrival]]:
        block, values = self.facts.blocks[index], self.values
        self.visits += 1
        values.known |= arrival.phis
        for node in block.nodes:
            if values.nodes[node].op != "phi":
                values.update(node)
        self.trace.visit(index, arrival.lanes, arrival.waves, tuple(self.trips), values.known)
        ways = [arrival]
        if block.condition is not None:
            branch = self.branches[index]
            taken = self._chance(branch, block.condition, leaving)
            ways = [
                _Arrival(arrival.lanes * share, arrival.waves * (share > 0 if branch.divergent else share))
                for share in (taken, 1 - taken)
            ]
            self.trace.branch(index, arrival.waves, ways[0].waves, ways[1].waves)
        for target, way in zip(block.successors, ways, strict=False):
            if way.lanes.any():
                yield target, _Arrival(way.lanes, way.waves, self._phis(index, target))

    def _phis(self, source: int, target: int) -> dict[int, Value]:
        nodes, known = self.values.nodes, self.values.known
        phis = (index for index in self.facts.blocks[target].nodes if nodes[index].op == "phi")
        return {phi: known[nodes[phi].inputs[nodes[phi].sources.index(source)]] for phi in phis}

    def _chance(self, branch: Branch, condition: int, leaving: int) -> Value:
        """That a branch goes to its first successor."""
        block = self.facts.blocks[branch.block]
        if branch.exits_loop and block.loop is not None:
            stays = np.float64(block.successors[0] in self.inductions[block.loop].blocks)
            if leaving != _AS_COMPUTED:
                return 1 - stays if leaving == branch.block else stays
            if not branch.builtin:
                chance = self.values.chance(condition, guards=False)
                return np.where(chance == 1 - stays, chance, stays)
        if branch.builtin:
            if branch.on_data:
                self.trace.assume(Assumption("Builtins get ordinary arguments, and skip their paths for extreme ones."))
            return self.values.known[condition].astype(np.float64)
        tests = list(self.values.tests(condition))
        undecided = [test for test in tests if self.values.is_undecided(test)]
        if undecided and (entry := self._loop_entered(branch)) is not None:
            return np.float64(entry == block.successors[0])
        if undecided:
            cause = "data" if any(map(self.values.on_data, undecided)) else f"{self._names(undecided)} (not given)"
            text = f"The branch{at_line(branch.line)} depends on {cause}: each way is taken half the time."
            self.trace.assume(Assumption(text, branch.line))
        elif guards := [test for test in tests if self.values.is_guard(test)]:
            self.trace.assume(Assumption(f"Every work-item is within {self._names(guards)}.", branch.line))
        elif branch.line not in self.scenario.trips:
            self._assume_arguments(tests, branch.line)
        return self.values.chance(condition)

    def _loop_entered(self, branch: Branch) -> int | None:
        """If a branch is a loop's own first test, its successor that leads into the loop, and not to its remainder."""
        blocks, entries = self.facts.blocks, []
        for successor in blocks[branch.block].successors:
            ahead = [successor, *blocks[successor].successors]
            for index in (*ahead, *(far for near in ahead for far in blocks[near].successors if near > successor)):
                is_own = index in self.headers and self.facts.loops[self.headers[index]].line == branch.line
                if is_own and index > branch.block and self.facts.dominates(successor, index):
                    entries.append((self.facts.loops[self.headers[index]].remainder, successor))
        return min(entries, key=lambda entry: entry[0])[1] if entries else None

    def _loop(self, loop: int, entry: _Arrival, budget: float) -> _Arrivals:
        induction, fact = self.inductions[loop], self.facts.loops[loop]
        self.trace.enter(loop, entry.lanes, entry.waves)
        steps = induction.steps(entry.phis)
        given = self.scenario.trips.get(fact.line or 0) if fact.trips is None and not fact.builtin else None
        bound = induction.bound(entry.phis, steps) if given is None else self._given(loop, given)
        if given is None and not fact.irreducible:
            self._note_assumptions(loop, bound)
            is_computed = any(not self.values.is_undecided(test) for test in induction.exit_tests)
            if induction.needs_running(entry.phis, steps) or (bound is None and is_computed):
                return self._run(loop, entry, bound, budget)
        bound = bound or self._given(loop, self._assumed_trips(loop))
        return self._sample(loop, entry, bound, steps, budget)

    def _given(self, loop: int, trips: float) -> Bound:
        """From the trips of the loop in the source."""
        fact, last_exit = self.facts.loops[loop], self.inductions[loop].last_exit
        tests_first = last_exit == fact.block and fact.block not in self.facts.blocks[fact.block].successors
        visits = 0 if fact.remainder else trips / fact.unrolled + tests_first
        return Bound(np.float64(visits), _STAY if last_exit is None else last_exit)

    def _assumed_trips(self, loop: int) -> float:
        fact = self.facts.loops[loop]
        if fact.builtin:
            return 1
        trips = self.scenario.assumed_trips
        text = f"The loop{at_line(fact.line)} is taken to run {trips} times: its trips are not known."
        self.trace.assume(Assumption(text, fact.line, on_trips=True))
        return trips

    def _note_assumptions(self, loop: int, bound: Bound | None) -> None:
        fact, tests = self.facts.loops[loop], self.inductions[loop].exit_tests
        decided = [test for test in tests if not self.values.is_undecided(test)]
        self._assume_arguments(decided, fact.line)
        if bound and len(decided) < len(tests) and not fact.builtin:
            self.trace.assume(Assumption(f"The loop{at_line(fact.line)} is never left early.", fact.line))

    def _assume_arguments(self, tests: list[int], line: int | None) -> None:
        for index in sorted(self.values.missing_in(tests) & self.values.bounds):
            node = self.values.nodes[index]
            value = 1 if node.real else self.scenario.assumed_trips
            text = f"{node.value} is taken to be {value}: it sets trips, and was not given."
            self.trace.assume(Assumption(text, line, on_trips=True, argument=str(node.value)))

    def _sample(self, loop: int, entry: _Arrival, bound: Bound, steps: dict[int, Value], budget: float) -> _Arrivals:
        induction = self.inductions[loop]
        trips = bound.trips * (entry.lanes > 0) if bound.trips.ndim else bound.trips
        most = math.ceil(trips.max()) - 1  # but for the last, which leaves
        self.trace.leave(loop, trips, entry.lanes, entry.waves)
        if most > 0 and trips.ndim and trips[trips > 0].min() == trips.max():
            trips = trips.max()
        strata = self._strata(loop, most, entry.phis, steps, budget)
        budget /= max(len(strata), 1) if induction.steering else 1
        phis = entry.phis
        for stratum in strata:
            weight, trip = share_of(stratum, trips - 1)
            phis = phis | induction.at(trip, entry.phis, steps)
            arrival = _Arrival(entry.lanes, entry.waves, phis).times(weight)
            again = self._trip(loop, float(trip.max()), arrival, _STAY, budget).get(induction.header)
            phis = again.phis if again else phis
        last = np.maximum(np.ceil(trips) - 1, 0).astype(np.int64)
        share = np.clip(trips, 1e-9, 1)  # even a loop of no trips leads on to what follows it
        arrival = _Arrival(entry.lanes, entry.waves, phis | induction.at(last, entry.phis, steps))
        exits = self._trip(loop, float(last.max()), arrival, bound.exit, budget, share, trips)
        exits.pop(induction.header, None)
        return exits

    def _strata(
        self, loop: int, trips: int, start: dict[int, Value], steps: dict[int, Value], budget: float
    ) -> Sequence[Stratum]:
        """Where the trips take few different ways through the body, one of each kind makes the counts exact."""
        induction = self.inductions[loop]
        count = max(int(budget ** (1 / self._steered_depth(loop))) if induction.steering else 0, _FEWEST_SAMPLES - 1)
        in_order = not induction.steering.issubset(induction.counters)
        if induction.steering and not in_order and trips > _FEWEST_SAMPLES:
            outcomes = induction.outcomes(trips, start, steps)
            if outcomes and len(kinds := kinds_of(trips, outcomes.values())) <= max(count, min(budget, _MOST_KINDS)):
                return kinds
            tests = [value for index, value in outcomes.items() if self.values.nodes[index].bits == 1]
            if tests and trips > count and len(kinds := kinds_of(trips, tests)) <= count:
                return divided(kinds, count)
        return runs_of(trips, count, in_order)

    def _trip(
        self, loop: int, trip: float, arrival: _Arrival, leaving: int, budget: float, share: Value = 1, trips: Value = 0
    ) -> _Arrivals:
        """Only ``share`` of it counts. Where ``trips`` differ, the last of some lanes is not the wavefront's."""
        if np.ndim(trips):
            longest = trips.reshape(-1, self.scenario.wavefront).max(axis=1).repeat(self.scenario.wavefront)
            wave_share = np.where(trips == longest, 1, 1e-9)
        else:
            wave_share = share
        self.trips.append(trip)
        start = _Arrival(arrival.lanes * share, arrival.waves * wave_share, arrival.phis)
        onward = self._region(loop, start, leaving, budget)
        self.trips.pop()
        return {to: _Arrival(each.lanes / share, each.waves / wave_share, each.phis) for to, each in onward.items()}

    def _run(self, loop: int, entry: _Arrival, bound: Bound | None, budget: float) -> _Arrivals:
        """Trip by trip, as far as patience allows."""
        induction, exits, trip = self.inductions[loop], _Arrivals(), 0
        arrival: _Arrival | None = entry
        while arrival and trip < _RUN_TRIPS and (self.visits < _RUN_VISITS or trip < 2 * _FEWEST_SAMPLES):
            onward = self._trip(loop, trip, arrival, _AS_COMPUTED, budget / _FEWEST_SAMPLES)
            self.trace.count_trip(loop, trip := trip + 1, arrival.lanes, arrival.waves)
            arrival = onward.pop(induction.header, None)
            for target, each in onward.items():
                _join(exits, target, each)
        if arrival:
            fact = self.facts.loops[loop]
            rest = np.maximum(bound.trips - trip, 1) if bound else np.float64(self.scenario.assumed_trips)
            ending = "to their bound" if bound else f"{rest:g} more"
            text = f"The loop{at_line(fact.line)} was followed only so far: work-items still in it run {ending}."
            self.trace.assume(Assumption(text, fact.line, on_trips=not bound))
            last_exit = self._given(loop, 0).exit
            onward = self._trip(loop, trip, arrival, last_exit, 1, rest)
            for target in onward.keys() - {induction.header}:
                _join(exits, target, onward[target])
        return exits

    def _steered_depth(self, loop: int) -> int:
        inside = (index for index, each in enumerate(self.facts.loops) if each.parent == loop)
        return bool(self.inductions[loop].steering) + max(map(self._steered_depth, inside), default=0)

    def _names(self, tests: list[int]) -> str:
        return ", ".join(sorted(str(self.values.nodes[index].value) for index in self.values.missing_in(tests)))


def _join(arrivals: _Arrivals, target: int, new: _Arrival) -> None:
    """A work-item that may have come either way brings the values of the likelier."""
    if old := arrivals.get(target):
        newer = new.lanes > old.lanes
        phis = {phi: np.where(newer, value, old.phis[phi]) for phi, value in new.phis.items()}
        new = _Arrival(old.lanes + new.lanes, old.waves + new.waves, phis)
    arrivals[target] = new


def at_line(line: int | None) -> str:
    return f" on line {line}" if line else ""
