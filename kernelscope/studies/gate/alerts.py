"""The findings and the sanitizer's faults of every row, in one form."""

import weakref
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from kernelscope.results.collection import Results
from kernelscope.results.frames import plain_rows
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.memory import private_array
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.registers import spill
from kernelscope.studies.findings.sweeps import between_variants
from kernelscope.studies.findings.table import MAX_MODELLED, Found, findings_of, notes_of
from kernelscope.studies.gate.places import FileLine, place_of
from kernelscope.studies.gate.selection import GOOD_NEWS
from kernelscope.studies.running.runs import Check, Runs

# A build has one of each, on the line where most of it is. That line varies from card to card.
_OF_THE_KERNEL = ("spill", "saved-registers", "private-array", "precise-math", "code-growth", "cliff")
_KNOWN: "weakref.WeakKeyDictionary[Results, list[Found]]" = weakref.WeakKeyDictionary()


@dataclass(frozen=True)
class Alert:
    """One finding or fault in one build. Only the sanitizer's have a ``work_item``."""

    row: KernelResult
    note: Note
    other_line: int | None = None
    work_item: str | None = None

    @property
    def is_from_sanitizer(self) -> bool:
        return self.work_item is not None

    @property
    def is_fault(self) -> bool:
        return self.is_from_sanitizer or self.note.is_fault


@dataclass(frozen=True)
class AlertGroup:
    """One cause at one place, in all the builds that have it. The first alert speaks for them."""

    place: FileLine
    alerts: tuple[Alert, ...]

    @property
    def first(self) -> Alert:
        return self.alerts[0]

    @property
    def code(self) -> str:
        return self.first.note.code

    def names(self, key: str) -> list[str]:
        """The kernels, devices or variants that have it."""
        return list(dict.fromkeys(name for alert in self.alerts if (name := alert.row.keys[key])))


def alerts_of(report: Results, runs: Runs | None) -> list[Alert]:
    """Faults first, then by likely gain."""
    faults = [alert for check in (runs.checks if runs else ()) for alert in _faults(check, report)]
    return faults + [Alert(each.result, each.note) for each in _every_finding(report)]


def overshadowed(alerts: Iterable[Alert]) -> Iterator[Alert]:
    """A kernel near its roofline is told nothing else. Its scratch memory is still a fact that a gate may ask about."""
    for row in (alert.row for alert in alerts if alert.note.code in GOOD_NEWS):
        yield from (Alert(row, note) for rule in (spill, private_array) for note in rule(row))


def group_alerts(alerts: Iterable[Alert]) -> list[AlertGroup]:
    """In the order of each group's first alert."""
    groups: dict[object, tuple[FileLine, list[Alert]]] = {}
    for alert in alerts:
        note, place = alert.note, place_of(alert.row, alert.note.line)
        where = alert.row.kernel if note.code in _OF_THE_KERNEL or not place.is_exact else place.line
        groups.setdefault((note.code, place.path, where, note.topic), (place, []))[1].append(alert)
    return [AlertGroup(place, tuple(members)) for place, members in groups.values()]


def _every_finding(report: Results) -> list[Found]:
    """``findings_of`` models only a sample of a large sweep, and some findings show only in the model."""
    if len(report.rows) <= MAX_MODELLED:
        return findings_of(report)
    if report not in _KNOWN:
        found = [Found(row, note) for row in report.rows for note in notes_of(row)]
        found += [Found(row, note) for row, note in between_variants(report.rows)]
        _KNOWN[report] = sorted(found, key=lambda each: each.note.rank)
    # A trial may have withdrawn a remedy.
    remedies = {(x.result.index, x.note.code, x.note.line, x.note.topic): x.note.remedy for x in findings_of(report)}
    return [
        replace(each, note=replace(each.note, remedy=remedies[key]))
        if (key := (each.result.index, each.note.code, each.note.line, each.note.topic)) in remedies
        else each
        for each in _KNOWN[report]
    ]


def _faults(check: Check, report: Results) -> Iterator[Alert]:
    """One line may have the same kind of fault in two variables, so each has its number for a topic."""
    seen: Counter[object] = Counter()
    row = report.rows[check.row.index]  # with its profile, if that came after the check
    for fault in plain_rows(check.faults):
        key = fault["code"], fault["line"]
        note = Note(fault["code"], fault["message"], fault["line"], topic=str(seen[key] or ""))
        seen[key] += 1
        yield Alert(row, note, fault["other_line"], fault["work_item"] or "")
