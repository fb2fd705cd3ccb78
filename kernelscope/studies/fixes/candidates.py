"""Which kinds of fix answer which findings."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.note import Note
from kernelscope.studies.fixes.editing import Editor
from kernelscope.studies.fixes.fixes import Fix
from kernelscope.studies.fixes.kinds import (
    aliasing,
    arithmetic,
    constants,
    doubles,
    groups,
    histogram,
    inlining,
    padding,
    unrolling,
)

_ANSWERS: dict[Callable[[Editor, Sequence[Note]], Iterable[Fix]], tuple[str, ...]] = {
    padding.pad_local: ("bank-conflict",),
    doubles.float_literals: ("double-literal",),
    aliasing.accumulator: ("accumulate-in-memory",),
    aliasing.restrict: ("accumulate-in-memory", "no-reuse", "narrow-access"),
    histogram.local_histogram: ("atomic-contention",),
    unrolling.unroll_fully: ("private-array",),
    unrolling.limit_unrolling: ("spill", "code-growth", "low-occupancy"),
    inlining.inline_helpers: ("not-inlined", "saved-registers", "spill"),
    constants.constant_divisors: ("integer-division",),
    groups.fixed_group: ("integer-division",),
    groups.smaller_group: ("spill", "private-array", "low-occupancy", "small-launch"),
    groups.larger_group: ("low-occupancy", "small-launch", "atomic-contention"),
    groups.reshaped_group: ("uncoalesced", "no-reuse"),
    arithmetic.native_math: ("precise-math",),
    arithmetic.relaxed_math: ("precise-math",),
}


def candidates(result: KernelResult, notes: Sequence[Note]) -> list[Fix]:
    """For a build from a file, call it within its confinement."""
    editor, fixes = Editor(result), list[Fix]()
    for propose, codes in _ANSWERS.items():
        if answered := [note for note in notes if note.code in codes]:
            answers = tuple(dict.fromkeys(note.code for note in answered))
            fixes += (replace(fix, answers=answers) for fix in propose(editor, answered))
    return fixes
