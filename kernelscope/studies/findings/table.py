"""All the findings of a report, ranked."""

import math
import weakref
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pandas as pd

from kernelscope.compiling import cache
from kernelscope.results.collection import Results
from kernelscope.results.frames import typed_frame
from kernelscope.results.kernel import KernelResult
from kernelscope.results.margins import MARGIN_TYPES, margin_record
from kernelscope.studies.findings import (
    arithmetic,
    balance,
    calls,
    divergence,
    flow,
    group_limits,
    memory,
    registers,
    requests,
    sweeps,
)
from kernelscope.studies.findings.launches import launch_faults
from kernelscope.studies.findings.note import Note
from kernelscope.targets.accuracy import SpeedVerdict

MAX_MODELLED = 64
"""About how many rows of one report get a ``gain``."""

_RULES: tuple[Callable[[KernelResult], Iterable[Note]], ...] = (
    registers.spill,
    calls.saved_registers,
    registers.low_occupancy,
    memory.private_array,
    memory.uncoalesced,
    requests.wasted_sectors,
    requests.bank_conflicts,
    requests.colliding_atomics,
    balance.uneven_work,
    arithmetic.precise_math,
    arithmetic.code_growth,
    divergence.divergent_branch,
    flow.unread_facts,
    flow.divergent_barrier,
    flow.irreducible_flow,
    flow.barrier_limits_group,
    group_limits.group_too_large,
    group_limits.planned_without_attribute,
)


@dataclass(frozen=True)
class Found:
    result: KernelResult
    note: Note

    @property
    def verdict(self) -> SpeedVerdict:
        """On its gain."""
        return self.result.accuracy.verdict(self.note.gain)


_KNOWN: "weakref.WeakKeyDictionary[Results, list[Found]]" = weakref.WeakKeyDictionary()


def findings_of(report: Results) -> list[Found]:
    """Faults first, then by likely gain. They are worked out once for a report."""
    if report not in _KNOWN:
        work_out = partial(_ranked, report.rows)
        if report.uses_cache:
            notes = cache.remembered(cache.key_of("findings", report.fingerprint), list[tuple[int, Note]], work_out)
        else:
            notes = work_out()
        _KNOWN[report] = [Found(report.rows[index], note) for index, note in notes]
    return _KNOWN[report]


def notes_of(result: KernelResult) -> list[Note]:
    """The findings of one row, ranked, without those that come of comparing it with other variants."""
    return sorted(_notes(result, ()), key=lambda note: note.rank)


def _ranked(results: Sequence[KernelResult]) -> list[tuple[int, Note]]:
    """Each with the index of its row."""
    notes = [each for builds in _by_kernel_and_device(results) for each in _of_sweep(builds, len(results))]
    notes += [(result.index, note) for result, note in sweeps.between_variants(results)]
    return sorted(notes, key=lambda each: each[1].rank)


def findings_frame(report: Results) -> pd.DataFrame:
    records = [
        entry.result.keys
        | vars(entry.note)
        | {"verdict": entry.verdict}
        | margin_record(entry.result.accuracy, entry.note.gain)
        for entry in findings_of(report)
    ]
    words = dict.fromkeys(("code", "kernel", "device", "variant"), "string")
    said = {"line": "Int64", "message": "string", "gain": "Float64", "verdict": "string"}
    return typed_frame(records, words | said | MARGIN_TYPES)


def _by_kernel_and_device(results: Sequence[KernelResult]) -> Iterable[list[KernelResult]]:
    groups: dict[object, list[KernelResult]] = {}
    for result in results:
        groups.setdefault((result.kernel, result.device), []).append(result)
    return groups.values()


def _of_sweep(builds: Sequence[KernelResult], total: int) -> list[tuple[int, Note]]:
    """An even sample of one kernel's variants is modelled, from the last, which is usually the largest."""
    sample = {result.index: result for result in builds[:: -math.ceil(total / MAX_MODELLED)]}
    notes = [(index, note) for index, result in sample.items() for note in _notes(result, ())]
    lines = {note.line for _, note in notes if note.code == "divergent-branch"}
    others = (result.without_estimate() for result in builds if result.index not in sample)
    notes += [(result.index, note) for result in others for note in _notes(result, lines)]
    return sorted(notes, key=lambda each: each[0])


def _notes(result: KernelResult, divergent_lines: Collection[int | None]) -> Iterator[Note]:
    reported = [Note(each.code, each.message, each.line) for each in result.outcome.findings]
    yield from reported
    yield from launch_faults(result)
    if result.has_listing:
        said = {note.code for note in reported}
        yield from (note for rule in _RULES for note in rule(result) if note.code not in said)
        yield from divergence.divergent_on(result, divergent_lines)
