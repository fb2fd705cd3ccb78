"""Withdraw a remedy that the report's own rows show to be slower."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.findings.note import Note

_Test = Callable[[KernelResult, KernelResult], bool]


def _more(figure: str) -> _Test:
    return lambda before, after: (after.figures[figure] or 0) > (before.figures[figure] or 0)


def _less(figure: str) -> _Test:
    return lambda before, after: _more(figure)(after, before)


@dataclass(frozen=True)
class _Change:
    """What a remedy is to bring about, and how to tell that another row has it."""

    outcome: str
    is_taken: _Test = lambda _before, _after: True
    ends_finding: bool = False


_STEPS: Mapping[str, _Change] = {
    "spill": _Change("fewer spills", lambda before, after: after.spills < before.spills),
    "private-array": _Change("less scratch memory", _less("scratch_bytes")),
    "low-occupancy": _Change("more wavefronts resident", _more("occupancy")),
    "code-growth": _Change("less code", _less("code_bytes")),
    "small-group": _Change("larger work-groups", _more("work_group_size")),
    "local-traffic": _Change("more in registers", _more("vgprs")),
    "bank-conflict": _Change("more local memory and no conflict", _more("lds_bytes"), ends_finding=True),
    "no-reuse": _Change("its data in local memory", _more("lds_bytes"), ends_finding=True),
    "atomic-contention": _Change("its counters in local memory", _more("lds_bytes"), ends_finding=True),
    "narrow-access": _Change("no narrow access", ends_finding=True),
    "not-inlined": _Change("no such call", ends_finding=True),
    "small-launch": _Change("a fuller launch", ends_finding=True),
}


def held_against_rows(builds: Sequence[KernelResult], notes: Sequence[tuple[int, Note]]) -> list[tuple[int, Note]]:
    """For the variants of one kernel on one card. A row is held against those that differ from it in one value."""
    if len(builds) < 2 or not any(note.remedy for _, note in notes):
        return list(notes)
    rows = {result.index: result for result in builds if result.ok}
    lines: defaultdict[object, list[KernelResult]] = defaultdict(list)
    for result in rows.values():
        for key in _lines_through(result):
            lines[key].append(result)
    found = {(index, note.code) for index, note in notes}

    def judged(index: int, note: Note) -> Note:
        if index not in rows or not note.remedy or not (step := _STEPS.get(note.code)):
            return note
        result = rows[index]
        others = (each for key in _lines_through(result) for each in lines[key] if step.is_taken(result, each))
        others = (each for each in others if not (step.ends_finding and (each.index, note.code) in found))
        pairs = [Pair(result, each, (result.variant.label, each.variant.label)) for each in others]
        best = max(pairs, key=lambda pair: pair.speedup or 0, default=None)
        if best is None or not best.speedup or best.verdict != "slower":
            return note
        basis = ", on assumed trips" * best.speed.assumes_trips
        said = f"{best.names[1]}, takes {1 / best.speedup:.1f} times as long by the model{basis}."
        return replace(note, remedy=f"But the fastest variant near this one that has {step.outcome}, {said}")

    return [(index, judged(index, note)) for index, note in notes]


def _lines_through(result: KernelResult) -> list[object]:
    """For each axis, what the variants along it share."""
    values = tuple(result.variant.values)
    return [(name, values[:at], values[at + 1 :]) for at, (name, _) in enumerate(values)]
