"""Decide which build is held against which, and what tells them apart."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernelscope.errors import ArgumentError
from kernelscope.records.variants import VariantName
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.speeds import Speed
from kernelscope.studies.comparing.work import Workload, busiest, idleness, shortfall, work_of
from kernelscope.targets.accuracy import ModelAccuracy

AXES = ("variant", "kernel", "device")
SAME, LESS_WORK = "the same", "less work"

FIGURES = (
    "bottleneck",
    "vgprs",
    "scratch_bytes",
    "occupancy",
    "alu",
    "fetch",
    "write",
    "code_bytes",
    "throughput",
    "spill_stores",
    "spill_loads",
    "lds_bytes",
    "sgprs",
)
"""The columns of ``stats`` that a table of changes has."""


@dataclass(frozen=True, eq=False)
class Peers:
    """The variants of one kernel on one card. Macros can change how much there is to do, and so fake a gain."""

    baseline: KernelResult
    rows: Sequence[KernelResult]

    @cached_property
    def usual(self) -> Workload | None:
        return work_of(self.baseline)

    @cached_property
    def busiest(self) -> KernelResult:
        return busiest(self.rows)

    def idleness(self, row: KernelResult) -> str | None:
        is_comparable = row.ok and self.busiest.ok and row.variant.macros != self.busiest.variant.macros
        return idleness(row, self.busiest) if is_comparable else None

    def shortfall(self, row: KernelResult) -> str | None:
        return shortfall(row, self.usual) if row.variant.macros != self.baseline.variant.macros else None


@dataclass(frozen=True)
class Pair:
    """A build and its baseline, with the words that tell each from the other."""

    before: KernelResult
    after: KernelResult
    names: tuple[str, str]
    peers: Peers | None = None
    is_equivalent: bool = False
    """Whether the two are known to do the same work in the same loops, as a fix and its original do."""

    @cached_property
    def speed(self) -> Speed:
        return Speed((self.before,), (self.after,), is_equivalent=self.is_equivalent)

    @property
    def speedup(self) -> float | None:
        """By the model: the ratio of the times if the launch gives both, else the ratio of throughputs.

        None where there is no estimate, or where the verdict depends on assumed trips.
        """
        return self.speed.speedup

    @property
    def accuracy(self) -> ModelAccuracy:
        return self.speed.accuracy

    @cached_property
    def verdict(self) -> str:
        if not (self.before.ok and self.after.ok):
            return "baseline failed" if self.after.ok else self.after.outcome.status
        return SAME if self._is_same else LESS_WORK if self.lack else self.speed.verdict

    @property
    def note(self) -> str:
        """What qualifies the verdict, and the next step. Empty if nothing does."""
        if self.lack:
            return f"It does {self.lack}. Check that it still computes what it should."
        return "" if self.verdict == SAME else self.speed.note

    @cached_property
    def lack(self) -> str | None:
        """What completes "It does", if it is faster, and does far less than the baseline or none of what others do."""
        if not self.peers or self.accuracy.verdict(self.speed.kernel_ratio) != "faster":
            return None
        return self.peers.idleness(self.after) or (None if self.speed.mismatch else self.peers.shortfall(self.after))

    @property
    def _is_same(self) -> bool:
        """Whether it is the same code, launched alike on the same card. That takes no model to tell."""
        before, after = self.before, self.after
        if self.speed.ratio != 1 or not before.build.device.is_same_card(after.build.device):
            return False
        if any(before.figures[name] != after.figures[name] for name in (*FIGURES, "work_group_size")):
            return False
        return before.outcome.packed == after.outcome.packed or self.has_same_code

    @property
    def has_same_code(self) -> bool:
        old, new = ([each.text for each in side.listing.code] for side in (self.before, self.after))
        return bool(old) and old == new

    @property
    def shared(self) -> str:
        """What the two have in common, such as "bare on Turks"."""
        before, after = self.before, self.after
        kernel = after.kernel if before.kernel == after.kernel else None
        device = f"on {after.device}" if before.device == after.device else None
        variant = f"with {after.variant.label}" if before.variant == after.variant and after.variant.values else None
        return " ".join(filter(None, (kernel, device, variant)))

    def place(self, preposition: str = "in") -> str:
        """``shared``, as it follows a noun or a verb: "in bare on Turks", "on Turks" or nothing."""
        has_kernel = self.after.kernel and self.before.kernel == self.after.kernel
        return f"{preposition} {self.shared}" if has_kernel else self.shared

    @property
    def contrast(self) -> float:
        """How much there is to see in this pair, for choosing a few among many."""
        sizes = [(result.figures["alu"] or 0) + 1 for result in (self.before, self.after)]
        return abs(math.log(self.speedup or 1)) + abs(math.log(sizes[1] / sizes[0])) / 4


def pair_within(results: Sequence[KernelResult], baseline: VariantName, across: str | None) -> list[Pair]:
    """Each result against the baseline along one axis: the one that ``baseline`` is on, else the first that varies."""
    if across not in (None, *AXES):
        raise ArgumentError(f"across must be one of {', '.join(AXES)}, not {across!r}.")
    axes = [axis for axis in ([across] if across else AXES) if len(names_on(results, axis)) > 1]
    if not axes:
        raise ArgumentError(
            f"There is nothing to compare: the report has one {across or 'kernel, one device and one variant'}. "
            "Sweep a macro, or compare two reports."
        )
    for axis in axes:
        groups: dict[object, list[KernelResult]] = {}
        for result in results:
            groups.setdefault(tuple(result.keys[other] for other in AXES if other != axis), []).append(result)
        pairs = [pair for group in groups.values() for pair in _against_baseline(group, axis, baseline)]
        if pairs:
            return pairs
    if baseline is None:
        raise ArgumentError(f"There is nothing to compare: no two builds differ in their {axes[0]} alone.")
    known = "; ".join(str(name) for axis in axes for name in names_on(results, axis)[:8])
    raise ArgumentError(f"The report has no {' or '.join(axes)} {baseline!r} to be the baseline. It has: {known}.")


def _against_baseline(group: Sequence[KernelResult], axis: str, baseline: VariantName) -> list[Pair]:
    if baseline is None:
        base = next((result for result in group if result.ok), group[0])
    elif (found := next((result for result in group if _is_named(result, axis, baseline)), None)) is None:
        return []
    else:
        base = found
    peers = Peers(base, group) if axis == "variant" else None
    return [Pair(base, each, (str(base.keys[axis]), str(each.keys[axis])), peers) for each in group if each is not base]


def _is_named(result: KernelResult, axis: str, name: VariantName) -> bool:
    if axis == "variant":
        return result.variant.is_named(name)
    return not isinstance(name, Mapping) and str(name).casefold() == str(result.keys[axis]).casefold()


def names_on(results: Sequence[KernelResult], axis: str) -> list[str | None]:
    return list(dict.fromkeys(result.keys[axis] for result in results))
