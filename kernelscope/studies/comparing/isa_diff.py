"""Two listings side by side, matched by what each instruction does and not by the registers that it got."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd
from rapidfuzz.distance import Indel, Levenshtein

from kernelscope.records.display import Exportable
from kernelscope.records.listing import Instruction
from kernelscope.studies.comparing.renaming import anonymiser

Change = Literal["same", "moved", "rewired", "removed", "added"]

_MAX_EXACT = 20_000**2  # the longest common subsequence takes a bit for each pair of instructions


@dataclass(frozen=True)
class Side:
    """An instruction, its place in its listing, and what became of it."""

    index: int
    instruction: Instruction
    change: Change


@dataclass(frozen=True)
class IsaDiff(Exportable):
    """``lines`` has the baseline on the left. An instruction is *moved* if the other side has it elsewhere, and
    *rewired* if it reads the same but takes its operands from other instructions."""

    titles: tuple[str, str]
    lines: tuple[tuple[Side | None, Side | None], ...]

    @cached_property
    def counts(self) -> Counter[Change]:
        sides = (side for left, right in self.lines for side in (right, left) if side)
        tally = Counter(side.change for side in sides)
        return Counter({change: n if change in ("added", "removed") else -(-n // 2) for change, n in tally.items()})

    @property
    def is_same(self) -> bool:
        """Whether the two differ in nothing but register names and addresses."""
        return set(self.counts) <= {"same"}

    @property
    def summary(self) -> str:
        if self.is_same:
            return "The same instructions, register names and addresses aside"
        order: tuple[Change, ...] = ("added", "removed", "moved", "rewired", "same")
        return ", ".join(f"{self.counts[change]:,} {change}" for change in order if self.counts[change])

    @property
    def table(self) -> pd.DataFrame:
        """A row for each line of the diff."""
        columns: dict[str, Any] = {}
        for place, name in enumerate(("before", "after")):
            sides = [line[place] for line in self.lines]
            columns[name] = pd.array([side.instruction.text if side else None for side in sides], "string")
            columns[f"{name}_change"] = pd.array([side.change if side else None for side in sides], "string")
        return pd.DataFrame(columns)

    def __repr__(self) -> str:
        return f"<IsaDiff of {self.titles[1]} against {self.titles[0]}: {self.summary}>"


class _Code:
    """A listing in a form that register allocation does not affect."""

    def __init__(self, code: Sequence[Instruction], target: str) -> None:
        anonymous = anonymiser(target)
        self.code = code
        self.texts = [anonymous(instruction.text) for instruction in code]
        self.order: list[int] = []
        self.values = [0] * len(code)
        """Equal for two instructions that compute the same thing from the same things."""
        self.operands: list[tuple[int, ...]] = [()] * len(code)
        held: dict[str, int] = {}
        for bundle in self._bundles():
            for index in bundle:
                self.operands[index] = tuple(held.get(name, 0) for name in code[index].reads)
                self.values[index] = hash((self.texts[index], self.operands[index]))
            held |= {name: self.values[index] for index in bundle for name in code[index].writes}
            # The slot within a bundle follows from the register, so it is no order to hold on to.
            self.order += sorted(bundle, key=self.texts.__getitem__)
        self.known = {0, *self.values}

    def _bundles(self) -> Iterator[list[int]]:
        def key(index: int) -> object:
            return (index,) if self.code[index].bundle is None else self.code[index].bundle

        return (list(group) for _, group in itertools.groupby(range(len(self.code)), key))

    def is_rewired(self, index: int, other: "_Code") -> bool:
        return self.values[index] not in other.known and all(value in other.known for value in self.operands[index])


def diff_listings(
    before: Sequence[Instruction], after: Sequence[Instruction], targets: tuple[str, str], titles: tuple[str, str]
) -> IsaDiff:
    old, new = _Code(before, targets[0]), _Code(after, targets[1])
    pairs = list(_align(old, new))
    only_old = Counter(old.texts[left] for left, right in pairs if left is not None and right is None)
    only_new = Counter(new.texts[right] for left, right in pairs if left is None and right is not None)
    moved_old, moved_new = only_old & only_new, only_old & only_new

    def alone(code: _Code, index: int, moved: Counter[str], otherwise: Change) -> Side:
        moved[code.texts[index]] -= 1
        return Side(index, code.code[index], "moved" if moved[code.texts[index]] >= 0 else otherwise)

    lines: list[tuple[Side | None, Side | None]] = []
    for matched, run in itertools.groupby(pairs, lambda pair: None not in pair):
        lefts, rights = ([index for index in side if index is not None] for side in zip(*run, strict=True))
        if matched:
            for left, right in zip(lefts, rights, strict=True):
                change: Change = "rewired" if old.is_rewired(left, new) and new.is_rewired(right, old) else "same"
                lines.append((Side(left, before[left], change), Side(right, after[right], change)))
        else:
            lines += itertools.zip_longest(
                [alone(old, index, moved_old, "removed") for index in lefts],
                [alone(new, index, moved_new, "added") for index in rights],
            )
    return IsaDiff(titles, tuple(lines))


def _align(old: _Code, new: _Code) -> Iterator[tuple[int | None, int | None]]:
    numbers: dict[str, int] = {}
    first, second = ([numbers.setdefault(code.texts[i], len(numbers)) for i in code.order] for code in (old, new))
    metric = Indel if len(first) * len(second) <= _MAX_EXACT else Levenshtein
    for step in metric.opcodes(first, second):
        lefts, rights = old.order[step.src_start : step.src_end], new.order[step.dest_start : step.dest_end]
        if step.tag == "equal":
            yield from zip(lefts, rights, strict=True)
        else:
            yield from ((left, None) for left in lefts)
            yield from ((None, right) for right in rights)
