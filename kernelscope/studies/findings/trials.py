"""Withdraw a remedy that the report's own rows show to be slower."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.findings.note import Note

_Step = Callable[[KernelResult, KernelResult], bool]


def _more(figure: str) -> _Step:
    return lambda before, after: (after.figures[figure] or 0) > (before.figures[figure] or 0)


def _less(figure: str) -> _Step:
    return lambda before, after: _more(figure)(after, before)


_STEPS: Mapping[str, tuple[str, _Step]] = {
    "spill": ("fewer spills", lambda before, after: after.spills < before.spills),
    "private-array": ("less scratch memory", _less("scratch_bytes")),
    "low-occupancy": ("more wavefronts resident", _more("occupancy")),
    "code-growth": ("less code", _less("code_bytes")),
    "small-group": ("larger work-groups", _more("work_group_size")),
}
"""What a remedy is to bring about, and whether another row has that. For other codes, it lacks the finding."""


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
        if index not in rows or not note.remedy or not note.is_about_speed:
            return note
        result = rows[index]
        outcome, is_step = _STEPS.get(note.code, ("no such finding", lambda _, x: (x.index, note.code) not in found))
        others = (each for key in _lines_through(result) for each in lines[key] if is_step(result, each))
        pairs = [Pair(result, each, (result.variant.label, each.variant.label)) for each in others]
        best = max(pairs, key=lambda pair: pair.speedup or 0, default=None)
        if best is None or not best.speedup or best.verdict != "slower":
            return note
        said = f"{best.names[1]}, takes {1 / best.speedup:.1f} times as long by the model."
        return replace(note, remedy=f"But the fastest variant near this one that has {outcome}, {said}")

    return [(index, judged(index, note)) for index, note in notes]


def _lines_through(result: KernelResult) -> list[object]:
    """For each axis, what the variants along it share."""
    values = tuple(result.variant.values)
    return [(name, values[:at], values[at + 1 :]) for at, (name, _) in enumerate(values)]
