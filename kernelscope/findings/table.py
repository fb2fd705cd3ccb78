"""All the findings of a report, ranked."""

import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import pandas as pd

from kernelscope.comparing.case import Case, cases_of
from kernelscope.comparing.frames import typed_frame
from kernelscope.findings import arithmetic, divergence, flow, memory, registers, sweeps
from kernelscope.findings.launches import launch_faults
from kernelscope.findings.note import Note
from kernelscope.findings.subject import Subject
from kernelscope.report import Report

_RULES: tuple[Callable[[Subject], Iterable[Note]], ...] = (
    registers.spill,
    registers.low_occupancy,
    memory.private_array,
    memory.uncoalesced,
    arithmetic.precise_math,
    arithmetic.code_growth,
    divergence.divergent_branch,
    flow.divergent_barrier,
    flow.irreducible_flow,
    flow.barrier_limits_group,
)


@dataclass(frozen=True)
class Found:
    case: Case
    note: Note


_KNOWN: "weakref.WeakKeyDictionary[Report, list[Found]]" = weakref.WeakKeyDictionary()


def findings_of(report: Report) -> list[Found]:
    """Faults first, then by likely gain. They are worked out once for a report."""
    if report not in _KNOWN:
        cases = cases_of(report)
        entries = [Found(case, note) for case in cases for note in _notes(case)]
        entries += [Found(*found) for found in sweeps.between_variants(cases)]
        _KNOWN[report] = sorted(entries, key=lambda entry: entry.note.rank)
    return _KNOWN[report]


def findings_frame(report: Report) -> pd.DataFrame:
    records = [entry.case.keys | vars(entry.note) for entry in findings_of(report)]
    words = dict.fromkeys(("code", "kernel", "device", "variant"), "string")
    return typed_frame(records, words | {"line": "Int64", "message": "string", "gain": "Float64"})


def _notes(case: Case) -> Iterator[Note]:
    reported = [Note(each.code, each.message, each.line) for each in case.row.outcome.findings]
    listing = case.row.outcome.listing()
    yield from reported
    yield from launch_faults(case, listing)
    if listing:
        subject, said = Subject(case, listing), {note.code for note in reported}
        yield from (note for rule in _RULES for note in rule(subject) if note.code not in said)
