"""Which registers hold a value at each instruction.

Sets of registers are bit masks. A register with parts ("T3.X") has a bit for each, and is live if any part is.
"""

import string
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kernelscope.analysis.flow import BasicBlock, Flow
from kernelscope.records.listing import Instruction, RegisterFile


@dataclass(frozen=True)
class Liveness:
    """``counts`` has, for each instruction, the registers that it reads or writes or that hold a value for later."""

    file: RegisterFile
    counts: tuple[int, ...]
    peak_index: int
    holders: tuple[tuple[int | None, int], ...]
    """Source lines, each with how many of the registers at the peak it wrote last; the largest first."""

    @property
    def peak(self) -> int:
        return self.counts[self.peak_index] if self.counts else 0


@dataclass
class _Step:
    """Instructions that issue together: all read before any writes."""

    start: int
    stop: int
    reads: int
    writes: int


class _Bits:
    """The bit of each register, or part of one, of a file."""

    def __init__(self, code: Sequence[Instruction], file: RegisterFile) -> None:
        names = {name for instruction in code for name in (*instruction.reads, *instruction.writes)}
        prefixes = (file.prefix, *file.shared_prefixes)
        numbers: dict[str, int] = {}
        places = {
            name: (numbers.setdefault(register, len(numbers)), part)
            for name in names
            for register, _, part in [name.partition(".")]
            if register[-1:].isdigit() and register.rstrip(string.digits) in prefixes
        }
        parts = sorted({part for _, part in places.values() if part})
        self.width = max(len(parts), 1)
        self._whole = (1 << self.width) - 1
        self._firsts = sum({1 << number * self.width for number, _ in places.values()})
        self._masks = {
            name: (1 << parts.index(part) if part else self._whole) << number * self.width
            for name, (number, part) in places.items()
        }

    def mask(self, names: Iterable[str]) -> int:
        mask = 0
        for name in names:
            mask |= self._masks.get(name, 0)
        return mask

    def registers(self, mask: int) -> int:
        """A mask with one bit for each register that has a part in ``mask``."""
        folded = mask
        for shift in range(1, self.width):
            folded |= mask >> shift
        return folded & self._firsts

    def all_parts(self, mask: int) -> int:
        return self.registers(mask) * self._whole


def live_registers(code: Sequence[Instruction], flow: Flow, file: RegisterFile) -> Liveness:
    bits = _Bits(code, file)
    steps = [_steps(code, block, bits) for block in flow.blocks]
    needed, written = _needed_after(flow, steps), _written_before(flow, steps)
    masks = [0] * len(code)
    for block, live, defined in zip(steps, needed, written, strict=True):
        for step in reversed(block):
            live = live & ~step.writes | step.reads
            masks[step.start : step.stop] = [live | step.writes] * (step.stop - step.start)
        # Where the two sides of a divergent branch can each be skipped, the graph has a path with no write,
        # which no work-item takes. A register that nothing can have written yet is not live.
        for step in block:
            defined |= step.writes
            masks[step.start : step.stop] = [masks[step.start] & defined] * (step.stop - step.start)
    counts = tuple(bits.registers(mask).bit_count() for mask in masks)
    if not counts:
        return Liveness(file, (), 0, ())
    peak = counts.index(max(counts))
    stop = next(step.stop for block in steps for step in block if step.stop > peak)
    return Liveness(file, counts, peak, _holders(code, stop, masks[peak], bits))


def _steps(code: Sequence[Instruction], block: BasicBlock, bits: _Bits) -> list[_Step]:
    steps: list[_Step] = []
    for index in range(block.start, block.stop):
        instruction = code[index]
        if not steps or instruction.bundle is None or instruction.bundle != code[index - 1].bundle:
            steps.append(_Step(index, index, 0, 0))
        step = steps[-1]
        step.stop = index + 1
        step.reads |= bits.mask(instruction.reads)
        step.writes |= bits.mask(instruction.writes)
    return steps


def _effect(steps: Iterable[_Step]) -> tuple[int, int]:
    """What some steps read before they write it, and what they write."""
    reads = writes = 0
    for step in steps:
        reads |= step.reads & ~writes
        writes |= step.writes
    return reads, writes


def _needed_after(flow: Flow, steps: Sequence[Sequence[_Step]]) -> list[int]:
    """For each block, what may be read after it before being written."""
    effects = [_effect(block) for block in steps]
    after = [0] * len(steps)
    changed = True
    while changed:
        changed = False
        for number in reversed(range(len(steps))):
            live = 0
            for successor in flow.blocks[number].successors:
                reads, writes = effects[successor]
                live |= reads | after[successor] & ~writes
            changed |= live != after[number]
            after[number] = live
    return after


def _written_before(flow: Flow, steps: Sequence[Sequence[_Step]]) -> list[int]:
    """For each block, what may have been written before it. The hardware sets what is read before any write."""
    inputs, _ = _effect(step for block in steps for step in block)
    writes = [_effect(block)[1] for block in steps]
    before = [inputs] * len(steps)
    changed = True
    while changed:
        changed = False
        for number, block in enumerate(flow.blocks):
            for successor in block.successors:
                defined = before[successor] | before[number] | writes[number]
                changed |= defined != before[successor]
                before[successor] = defined
    return before


def _holders(code: Sequence[Instruction], stop: int, live: int, bits: _Bits) -> tuple[tuple[int | None, int], ...]:
    """Charge each live register to the nearest write above ``stop``; to None if there is none, or it has no line."""
    lines: Counter[int | None] = Counter()
    for instruction in reversed(code[:stop]):
        if found := bits.mask(instruction.writes) & live:
            lines[instruction.line or None] += bits.registers(found).bit_count()
            live &= ~bits.all_parts(found)
    if live:
        lines[None] += bits.registers(live).bit_count()
    return tuple(lines.most_common())
