"""All the findings of a report, ranked."""

import math
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass

import pandas as pd

from kernelscope.api.report import Report
from kernelscope.results.frames import typed_frame
from kernelscope.results.kernel import Case, cases_of
from kernelscope.studies.findings import arithmetic, divergence, flow, memory, registers, sweeps
from kernelscope.studies.findings.launches import launch_faults
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.subject import Subject

MAX_MODELLED = 64
"""About how many rows of one report get a ``gain``."""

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
        entries = [found for builds in _by_kernel_and_device(cases) for found in _of_sweep(builds, len(cases))]
        entries += [Found(*found) for found in sweeps.between_variants(cases)]
        _KNOWN[report] = sorted(entries, key=lambda entry: entry.note.rank)
    return _KNOWN[report]


def findings_frame(report: Report) -> pd.DataFrame:
    records = [entry.case.keys | vars(entry.note) for entry in findings_of(report)]
    words = dict.fromkeys(("code", "kernel", "device", "variant"), "string")
    return typed_frame(records, words | {"line": "Int64", "message": "string", "gain": "Float64"})


def _by_kernel_and_device(cases: Sequence[Case]) -> Iterable[list[Case]]:
    groups: dict[object, list[Case]] = {}
    for case in cases:
        groups.setdefault((case.kernel, case.device), []).append(case)
    return groups.values()


def _of_sweep(builds: Sequence[Case], total: int) -> list[Found]:
    """An even sample of one kernel's variants is modelled, from the last, which is usually the largest."""
    sample = {case.index: case for case in builds[:: -math.ceil(total / MAX_MODELLED)]}
    found = [Found(case, note) for case in sample.values() for note in _notes(case, None)]
    lines = {each.note.line for each in found if each.note.code == "divergent-branch"}
    found += [Found(case, note) for case in builds if case.index not in sample for note in _notes(case, lines)]
    return sorted(found, key=lambda each: each.case.index)


def _notes(case: Case, divergent_lines: Collection[int | None] | None) -> Iterator[Note]:
    reported = [Note(each.code, each.message, each.line) for each in case.row.outcome.findings]
    listing = case.row.outcome.listing()
    yield from reported
    yield from launch_faults(case, listing)
    if listing:
        subject = Subject(case, listing, divergent_lines is None, divergent_lines or ())
        said = {note.code for note in reported}
        yield from (note for rule in _RULES for note in rule(subject) if note.code not in said)
