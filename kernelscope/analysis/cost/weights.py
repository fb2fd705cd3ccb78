"""How often each instruction of a listing runs, from how often the blocks of its IR do.

Every instruction knows the block that it came from. But a back end moves instructions between blocks, adds
branches and unrolls loops, so the listing's own control flow has the last word.
"""

import math
from collections import Counter
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from kernelscope.analysis.cost.layout import ROOT, Layout
from kernelscope.analysis.cost.scenario import Assumption, Scenario
from kernelscope.analysis.cost.trace import Frequency, Trace
from kernelscope.listing import Instruction, Listing
from kernelscope.records import Frame

_NOTABLE = 0.15  # of a block's instructions; fewer may have been moved there


class Weights:
    """``blocks`` holds the frequency of each block of the layout. With no trace, loops and branches are assumed."""

    def __init__(
        self, listing: Listing, layout: Layout, scenario: Scenario, trace: Trace | None, unrolls: bool
    ) -> None:
        self.code, self.layout, self.scenario, self.flow = listing.code, layout, scenario, layout.flow
        self.assumptions: list[Assumption] = []
        self.blocks = np.zeros((len(self.flow.blocks), 2))
        self._origins = _Origins(listing, layout, trace, unrolls) if trace else None
        for block in layout.order:
            self.blocks[block] = self._weight(block)

    def by_instruction(self) -> NDArray[np.float64]:
        lengths = [block.stop - block.start for block in self.flow.blocks]
        return np.repeat(self.blocks, lengths, axis=0)[: len(self.code)]

    def _weight(self, block: int) -> Frequency:
        layout, loop = self.layout, self.layout.loop_of[block]
        above = layout.dominators[block]
        if loop is not None and block in self.flow.loops[loop].entries:
            return self._of_header(loop, self._outside(above, self.flow.loops[loop].parent))
        if above == ROOT:
            return self._of_entry(block)
        base = self._outside(above, loop)
        if base == ROOT or layout.always_reaches(base, block):
            return self._of_entry(block) if base == ROOT else np.array(self.blocks[base])
        known = self._origins.frequency(block, above) if self._origins else None
        ceiling: Frequency = self.blocks[base]
        return ceiling * self._share(block, above) if known is None else np.minimum(known, ceiling)

    def _of_entry(self, block: int) -> Frequency:
        callers = [caller for caller, callee in self.layout.calls.items() if callee == block]
        return self.blocks[callers].sum(axis=0) if callers else np.ones(2)

    def _outside(self, block: int, loop: int | None) -> int:
        """The nearest of a block and its dominators that is in no loop deeper than ``loop``."""
        while block != ROOT and (inner := self.layout.loop_of[block]) not in (None, loop):
            if loop is not None and inner is not None and self.flow.loops[inner].blocks > self.flow.loops[loop].blocks:
                break
            block = self.layout.dominators[block]
        return block

    def _of_header(self, loop: int, before: int) -> Frequency:
        entries: Frequency = np.ones(2) if before == ROOT else self.blocks[before]
        if self._origins:
            known = self._origins.of_loop(loop)
            return entries if known is None else known
        spans = [self.flow.blocks[block] for block in self.flow.loops[loop].blocks]
        lines = [each.line for span in spans for each in self.code[span.start : span.stop] if each.line]
        line = min(lines, default=None)
        if line not in self.scenario.trips:
            place = f"on line {line}" if line else f"at instruction {min(span.start for span in spans)}"
            text = f"The loop {place} runs {self.scenario.assumed_trips} times: its trips are not known."
            self.assumptions.append(Assumption(text, line, on_trips=True))
        return entries * self.scenario.trips.get(line or 0, self.scenario.assumed_trips)

    def _share(self, block: int, above: int) -> float:
        """For a branch that the IR does not have. Back ends put the rare cases of an operation in subroutines."""
        if not self._origins:
            self.assumptions.append(Assumption("With no IR to read, each way of a branch is taken half the time."))
        ways = [each for each in self.flow.blocks[above].successors if not self.layout.always_reaches(above, each)]
        spans = [self.flow.blocks[each] for each in (block, *self.layout.dominated(block))]
        if all(each.kind == "flow" for span in spans for each in self.code[span.start : span.stop]) and spans[0].depth:
            return 0.0  # the way out of a loop
        if block in self.layout.calls:
            return 0.0 if self._origins else 0.5
        return 1.0 if self._origins and any(each in self.layout.calls for each in ways) else 0.5


class _Origins:
    """Matches the blocks and loops of a listing with those of the IR."""

    def __init__(self, listing: Listing, layout: Layout, trace: Trace, unrolls: bool) -> None:
        self.code, self.layout, self.trace, self.facts = listing.code, layout, trace, trace.facts
        self.copies: dict[int, list[int]] = {}
        """By tag: its blocks in the IR, where a function that the listing has once is inlined at every call."""
        for index, block in enumerate(self.facts.blocks):
            for tag in block.tags:
                self.copies.setdefault(tag, []).append(index)
        self.tags = [
            Counter(tag for tag in self.facts.tags[block.start : block.stop] if tag in self.copies)
            for block in layout.flow.blocks
        ]
        self.matches: dict[int | None, int | None] = {None: None}
        self.scales: dict[int | None, float] = {None: 1.0}
        self.added: set[int] = set()
        """Loops that the back end made, as for an atomic that the hardware lacks."""
        for loop in range(len(layout.flow.loops)):
            self._match(loop)
        for loop in range(len(layout.flow.loops)):
            self.scales[loop] = self._scale(loop) if unrolls else 1.0

    def of_loop(self, loop: int) -> Frequency | None:
        if loop in self.added or (match := self.matches[loop]) is None:
            return None
        return self._of_block(self.facts.loops[match].block) * self.scales[loop]

    def frequency(self, block: int, above: int) -> Frequency | None:
        """Of a conditional block, if it has instructions that did not come from before the branch."""
        span, loop = self.layout.flow.blocks[above], self.layout.loop_of[block]
        branch = next((tag for tag in reversed(self.facts.tags[span.start : span.stop]) if tag in self.copies), None)
        earlier, index = set(), None if branch is None else self.copies[branch][0]
        while index is not None:
            earlier.add(index)
            index = self.facts.blocks[index].dominator
        counts = self._sources(self.layout.companions(block))
        later = {index: count for index, count in counts.items() if index not in earlier}
        if not later:
            is_leftover = any(self._loop_within(index, self.matches[loop]) is not None for index in counts)
            return np.zeros(2) if is_leftover and counts.keys() <= {self.copies[branch or 0][0]} else None
        first = min(index for index, count in later.items() if count >= _NOTABLE * max(later.values()))
        inner = self._loop_within(first, self.matches[loop])
        frequency: Frequency = self._of_block(first) if inner is None else self.trace.entries[inner]
        return frequency * self.scales[loop]

    def _sources(self, blocks: Iterable[int]) -> Counter[int]:
        """How many instructions of some blocks came from each block of the IR."""
        counts = Counter[int]()
        for block in blocks:
            for tag, count in self.tags[block].items():
                counts[self.copies[tag][0]] += count
        return counts

    def _of_block(self, index: int) -> Frequency:
        tags = self.facts.blocks[index].tags
        copies = min((self.copies[tag] for tag in tags), key=len, default=[index])
        total: Frequency = self.trace.blocks[copies].sum(axis=0)
        return total

    def _loop_within(self, block: int, outer: int | None) -> int | None:
        """The loop just inside ``outer`` that holds a block of the IR."""
        return next((each for each in self.facts.loops_around(block) if self.facts.loops[each].parent == outer), None)

    def _match(self, loop: int) -> None:
        shape = self.layout.flow.loops[loop]
        counts = self._sources(shape.blocks)
        match = outer = self.matches[shape.parent]
        while True:
            votes = Counter[int | None]()
            for index, count in counts.items():
                votes[self._loop_within(index, match)] += count
            stays = votes.pop(None, 0)
            if not votes or (match != outer and stays):  # an outer loop may have been unrolled away
                break
            match = votes.most_common(1)[0][0]
        self.matches[loop] = match
        if match == outer:
            self.added.add(loop)

    def _scale(self, loop: int) -> float:
        """Where a back end made several unrolled loops of one, those unrolled most take all of its trips."""
        parent = self.layout.flow.loops[loop].parent
        if loop in self.added:
            return self.scales[parent]
        rivals = {
            each: self._unrolled(each)
            for each, match in self.matches.items()
            if each is not None and each not in self.added and match == self.matches[loop]
        }
        most = max(rivals.values())
        return 1 / (most * list(rivals.values()).count(most)) if rivals[loop] == most else 0.0

    def _unrolled(self, loop: int) -> int:
        """How many copies of the IR's operations one trip has."""
        blocks = [self.layout.flow.blocks[at] for at, inner in enumerate(self.layout.loop_of) if inner == loop]
        code = [each for span in blocks for each in self.code[span.start : span.stop] if each.frames]
        wanted = Counter[Frame]()
        for block in self.facts.blocks:
            if block.loop == self.matches[loop]:
                wanted.update(dict(block.anchors))
        # Global accesses are copied one for one. Local ones may be merged, and arithmetic may be expanded.
        places = {kind: {each.frames[0] for each in code if each.kind == kind} for kind in ("fetch", "write", "local")}
        moving = Counter(each.frames[0] for each in code if each.kind in ("fetch", "write") and _is_global(each))
        computing = Counter(each.frames[0] for each in code if not any(each.frames[0] in at for at in places.values()))
        for found in (moving, computing, Counter(each.frames[0] for each in code if each.kind == "local")):
            if ratios := [count / wanted[place] for place, count in found.items() if wanted[place]]:
                ratio = min(ratios) if found is computing else max(ratios)
                return 1 << max(round(math.log2(min(ratio, 2 * len(code) / wanted.total())) - 0.1), 0)
        return 1


def _is_global(transfer: Instruction) -> bool:
    """A load of an argument reads no register."""
    return bool(transfer.reads) and not transfer.scratch
