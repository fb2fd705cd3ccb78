"""Where a gate could not look for what it was to fail on."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from kernelscope.execution.checks.sanitizer import ENDED_EARLY, TOO_MANY_FAULTS
from kernelscope.records.facts import NO_FACTS, Access
from kernelscope.records.profile import NOT_PROFILED
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.jumps import numeric_axes
from kernelscope.studies.gate.selection import NEED_PROFILE, NEED_SANITIZER, Selection
from kernelscope.studies.running.runs import Runs

_FROM_FIGURES = frozenset({"spill", "low-occupancy", "invalid-launch", "cliff"})
_FROM_MESSAGES = frozenset({"facts-unknown", NOT_PROFILED, "build-log", "missing-kernel", "partial-listing"})
_NEED_SIZES = frozenset({"small-launch", "channel-conflict"})
_NEED_ESTIMATE = _NEED_SIZES | {"local-traffic"}
_FROM_ADDRESSES = {"uncoalesced": "global", "bank-conflict": "local"}
_NEED_NO_FACTS = _FROM_FIGURES | _FROM_MESSAGES | NEED_SANITIZER


@dataclass(frozen=True)
class Gap:
    """Why a build, or a whole file, could not be judged. That fails a gate."""

    subject: str
    reason: str
    row: KernelResult | None = None


def gaps_of(report: Results, runs: Runs | None, selection: Selection) -> Iterator[Gap]:
    name = report.entries[0].build.source.name
    if runs and runs.unprofiled:
        yield Gap(name, f"No kernel could be profiled. {runs.unprofiled}")
    if "cliff" in selection.demanded and not numeric_axes(row.variant for row in report.rows):
        yield Gap(name, "A cliff shows only along a sweep of numbers, and there is none.")
    errors = {row.index: error for row, error in (runs.unchecked if runs else ())}
    notes = {check.row.index: check.notes for check in (runs.checks if runs else ())}
    for row in report.rows:
        if not row.ok:
            reasons = [f"It does not build ({row.outcome.status}). {row.outcome.message or ''}".strip()]
        else:
            reasons = list(_unread(row, selection)) if selection.words and row.has_listing else []
            if row.index in errors:
                reasons.append(f"The sanitizer could not run it. {errors[row.index]}")
            elif row.index in notes and selection.codes & NEED_SANITIZER:
                reasons += [note for note in notes[row.index] if note.startswith((ENDED_EARLY, TOO_MANY_FAULTS))]
            elif row.index not in notes and (codes := selection.demanded & NEED_SANITIZER):
                reasons.append(f"It was not sanitized, which it takes to see {_listed(codes)}.")
            if not (runs and runs.unprofiled):
                reasons += _unprofiled(row, selection)
        yield from (Gap(row.title, reason, row) for reason in reasons)


def limits_of(report: Results, runs: Runs | None, selection: Selection) -> Iterator[str]:
    """What the gate did not see, and was not asked to."""
    optional = selection.codes - selection.demanded - {NOT_PROFILED}
    if (codes := optional & NEED_SANITIZER) and not (runs and (runs.checks or runs.unchecked)):
        yield f"Not looked for, as no kernel was sanitized: {_listed(codes)}."
    if (codes := optional & NEED_PROFILE) and not any(row.outcome.profile for row in report.rows):
        yield f"Not looked for, as no kernel was profiled: {_listed(codes)}."
    guessed = [row for row in report.rows if row.has_listing and not row.outcome.profile] if selection.codes else []
    if (codes := optional & _NEED_SIZES) and not all(row.work_items for row in guessed):
        yield f"Not looked for, as no global size was given: {_listed(codes)}."
    codes = selection.codes & {*_FROM_ADDRESSES, "atomic-contention"}
    if codes and any(_accesses_on_data(row) for row in guessed):
        yield f"Some addresses come from data, and only a profile shows all {_listed(codes)} findings there."
    if optional - _NEED_NO_FACTS and any(entry.result.imported_from for entry in report.entries):
        yield "An import has no source, so most findings could not be looked for."
    for check in runs.checks if runs else ():
        yield from (note for note in check.notes if not note.startswith((ENDED_EARLY, TOO_MANY_FAULTS)))


def _unread(row: KernelResult, selection: Selection) -> Iterator[str]:
    if not row.listing.facts:
        cause = next((note for note in row.listing.notes if note.startswith(NO_FACTS)), None)
        if codes := (selection.codes if cause else selection.demanded) - _NEED_NO_FACTS:
            yield f"{cause or 'An import has no loops, branches or accesses to read.'} That hides {_listed(codes)}."
    figures = row.figures
    has_no_scratch = 0 in (figures["scratch_bytes"], figures["scratch_regs"])
    if "spill" in selection.demanded and figures["spill_stores"] is None and not has_no_scratch:
        yield "Whether it spills is unknown."
    if (codes := selection.demanded & _NEED_ESTIMATE) and figures["throughput"] is None:
        yield f"The model has no estimate of it, which it takes to see {_listed(codes)}."
    elif (codes := selection.demanded & _NEED_SIZES) and not row.work_items:
        yield f"It has no global size, which it takes to see {_listed(codes)}."
    elif "channel-conflict" in selection.demanded and row.outcome.profile:
        yield "A profile leaves the memory's channels out, so look for channel-conflict with no profile."
    if "low-occupancy" in selection.demanded and figures["occupancy"] is None:
        yield f"Its occupancy is unknown. {figures['occupancy_note'] or ''}".strip()


def _unprofiled(row: KernelResult, selection: Selection) -> Iterator[str]:
    if failure := next((each for each in row.outcome.findings if each.code == NOT_PROFILED), None):
        yield failure.message
    elif (codes := selection.demanded & NEED_PROFILE) and not row.outcome.profile:
        yield f"It was not profiled, which it takes to see {_listed(codes)}."
    elif (codes := selection.demanded.intersection(_FROM_ADDRESSES)) and not row.outcome.profile:
        spaces = {each.space for each in _accesses_on_data(row) if not each.atomic}
        if codes := frozenset(code for code in codes if _FROM_ADDRESSES[code] in spaces):
            yield f"Some of its addresses come from data, so it takes a profile to see {_listed(codes)}."


def _accesses_on_data(row: KernelResult) -> list[Access]:
    facts = row.facts
    scattered = (each for each in facts.accesses if each.pattern == "irregular" and not each.builtin)
    return [each for each in scattered if facts.nodes[each.address].on_data]


def _listed(codes: Iterable[str]) -> str:
    first = sorted(codes)
    return ", ".join(first) if len(first) <= 5 else f"{', '.join(first[:4])} and {len(first) - 4} more"
