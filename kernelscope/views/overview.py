"""What there is to say about a report as a whole, in any medium."""

import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from kernelscope.api.report import Report, Row
from kernelscope.records.provenance import options_text

_MAX_NAMES = 4
_MAX_REMARK_LENGTH = 4_000


@dataclass(frozen=True)
class Result:
    """A row of the report beside its figures. ``index`` is its place in ``stats``."""

    index: int
    row: Row
    values: dict[str, Any]

    @property
    def ok(self) -> bool:
        return self.row.outcome.status == "ok"

    @property
    def title(self) -> str:
        entry = self.row.entry
        variant = f", {entry.variant.label}" if entry.variant.values else ""
        return f"{self.row.kernel or entry.build.source.name} on {entry.device}{variant}"

    @property
    def has_code(self) -> bool:
        """An imported table has figures alone."""
        listing = self.row.outcome.listing() if self.row.entry.result.imported_from else None
        return self.ok if listing is None else bool(listing.code)

    @property
    def scratch(self) -> int:
        """Some tools give scratch memory in registers alone."""
        return int(self.values["scratch_bytes"] or self.values["scratch_regs"] or 0)

    @property
    def spills(self) -> int:
        return int((self.values["spill_stores"] or 0) + (self.values["spill_loads"] or 0))

    @property
    def verdict(self) -> str:
        """A word for the row: its status if it failed, else whether it spills or uses scratch."""
        if not self.ok:
            return self.row.outcome.status
        return "spills" if self.spills else "scratch" if self.scratch else "ok"

    @property
    def badness(self) -> tuple[float, ...]:
        """Sorts the kernel that most needs a look last."""
        values = self.values
        return (self.scratch, self.spills, -(values["occupancy"] or 1), values["alu"] or 0)


@dataclass(frozen=True)
class Remark:
    """A text, and the builds that it is about; ``subject`` is empty if that is all of them."""

    subject: str
    text: str


class Overview:
    """A report, read once for all the views of it."""

    def __init__(self, report: Report) -> None:
        self.report = report
        rows = zip(report.rows, plain_rows(report.stats), strict=True)
        self.results = [Result(index, row, values) for index, (row, values) in enumerate(rows)]
        self.devices = list(dict.fromkeys(entry.device for entry in report.entries))
        self.kernels = list(dict.fromkeys(row.kernel for row in report.rows if row.kernel))
        self.variants = list(dict.fromkeys(entry.variant.label for entry in report.entries))

    @cached_property
    def worst_first(self) -> list[Result]:
        """The rows that built."""
        return sorted((result for result in self.results if result.ok), key=lambda r: r.badness, reverse=True)

    @property
    def headline(self) -> str:
        kernels = name_some(self.kernels) if len(self.kernels) == 1 else count(len(self.kernels), "kernel")
        variants = f", {count(len(self.variants), 'variant')}" if self.report.swept else ""
        if not self.kernels:
            kernels = self.report.entries[0].build.source.name
        return f"{kernels} on {name_some(self.devices)}{variants}"

    @property
    def tallies(self) -> list[tuple[str, str]]:
        """A verdict and its phrase, for each kind of outcome that occurred."""
        verdicts = Counter(result.verdict for result in self.results)
        built = len(self.worst_first)
        verb = "imported" if all(entry.result.imported_from for entry in self.report.entries) else "built"
        tallies = [("ok", f"{built:,} of {len(self.results):,} {verb}")] if built else []
        for verdict, phrase in (("spills", "spills in"), ("scratch", "scratch memory in")):
            if kernels := [result.row.kernel or "" for result in self.results if result.verdict == verdict]:
                tallies.append((verdict, f"{phrase} {name_some(kernels)}"))
        if built == verdicts["ok"] > 0 and all(r.values["scratch_bytes"] is not None for r in self.worst_first):
            tallies.append(("ok", "no scratch"))
        failed = ("unsupported", "error", "crashed", "timeout")
        return tallies + [(status, f"{verdicts[status]:,} {status}") for status in failed if verdicts[status]]

    @cached_property
    def failures(self) -> list[Remark]:
        failed = [result for result in self.results if not result.ok]
        return grouped((r.title, f"{r.verdict}: {r.row.outcome.message or 'no message'}") for r in failed)

    @property
    def can_reduce(self) -> bool:
        """Whether the compiler itself failed on source that we have, so that the cause is not in its message."""
        failed = (result for result in self.results if result.verdict in ("crashed", "timeout"))
        return any(not result.row.entry.result.imported_from for result in failed)

    @cached_property
    def warnings(self) -> list[Remark]:
        return self._by_device((entry.device, entry.result.log.strip()) for entry in self.report.entries)

    @cached_property
    def notes(self) -> list[Remark]:
        return self._by_device((entry.device, note) for entry in self.report.entries for note in entry.result.notes)

    @cached_property
    def cautions(self) -> list[Remark]:
        """Where occupancy is not what it seems."""
        return grouped((result.title, result.values["occupancy_note"]) for result in self.worst_first)

    @cached_property
    def guesses(self) -> list[Remark]:
        """What was assumed for the estimates that could be far off for it."""
        guessed = [result for result in self.worst_first if result.values["throughput_low"] is not None]
        return grouped((result.title, result.values["assumptions"]) for result in guessed)

    @cached_property
    def next_steps(self) -> list[Remark]:
        return grouped((result.title, result.values["next_step"]) for result in self.worst_first)

    @property
    def stamp(self) -> str:
        """What made the figures."""
        entries = self.report.entries
        compilers = self._by_device((entry.device, entry.result.compiler) for entry in entries)
        parts = [f"{each.text} ({each.subject})" if each.subject else each.text for each in compilers]
        compiled = [entry for entry in entries if not entry.result.imported_from]
        if compiled:
            # What only some builds have is in the labels of their variants.
            first, *others = (shlex.split(options_text(each)) for each in {e.build.options: 0 for e in compiled})
            shared = [word for word in first if all(word in other for other in others)]
            parts.append(f"options: {shlex.join(shared) or 'none'}")
        if digests := [entry.result.source_hash for entry in compiled if entry.result.source_hash]:
            parts.append(f"source {name_some(digests)}")
        return " · ".join(parts)

    def _by_device(self, texts: Iterable[tuple[str, str]]) -> list[Remark]:
        return grouped(texts, everyone=len(self.devices))


def plain_rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of Python values, with None for what is missing."""
    names = [str(name) for name in frame.columns]
    cells = frame.to_numpy(dtype=object).tolist()
    return [
        {name: None if value is pd.NA or value != value else value for name, value in zip(names, row, strict=True)}
        for row in cells
    ]


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def name_some(names: Sequence[str], separator: str = ", ") -> str:
    distinct = list(dict.fromkeys(names))
    if len(distinct) <= _MAX_NAMES + 1:
        return separator.join(distinct)
    return f"{separator.join(distinct[:_MAX_NAMES])} and {len(distinct) - _MAX_NAMES:,} more"


def grouped(texts: Iterable[tuple[str, str]], everyone: int | None = None) -> list[Remark]:
    """Each text once, with its subjects."""
    subjects: dict[str, dict[str, None]] = {}
    for subject, text in texts:
        if text:
            subjects.setdefault(text, {})[subject] = None
    return [
        Remark(
            "" if len(names) == everyone else name_some(list(names), ", " if everyone else "; "),
            text if len(text) <= _MAX_REMARK_LENGTH else f"{text[:_MAX_REMARK_LENGTH]}\n… (cut short)",
        )
        for text, names in subjects.items()
    ]
