"""Advice: each fix that gains, as a diff with what it changed and how it was checked, and those that did not."""

from collections.abc import Iterator, Sequence

from kernelscope.studies.findings.codes import NEAR_ROOFLINE
from kernelscope.studies.findings.wording import listed
from kernelscope.studies.fixes.advice import Advice
from kernelscope.studies.fixes.trials import FixTrial
from kernelscope.views.accuracy import margin_note
from kernelscope.views.document.blocks import Block, Button, Cell, Fold, Heading, Paragraph, Patch, Table
from kernelscope.views.overview import count, name_some, shorten
from kernelscope.views.studies.changes import changes_table, pair_notes, speed_cell

_MAX_OPEN, _MAX_PATCH = 4, 40
_CELL_BYTES = 2 << 20  # of all the buttons together, each of which holds a whole source
_ALWAYS = ("vgprs", "scratch_bytes", "throughput")


def advice_blocks(advice: Advice) -> list[Block]:
    total = len(advice.kept) + len(advice.rejected)
    tally = f"{len(advice.kept)} of {count(total, 'trial')} gained" if total else "nothing to try"
    blocks: list[Block] = [Heading("Advice", [Cell(tally, "good" if advice.kept else "dim")])]
    if not advice.tried:
        return [*blocks, Paragraph("No kernel built, so there is nothing to try a fix on.")]
    blocks += [*(Paragraph(note, "warn") for note in advice.notes), *_fixes(advice), *_unanswered(advice)]
    if advice.rejected:
        rows = [
            [
                Cell(shorten(t.pair.before.title)),
                Cell(shorten(t.fix.title)),
                Cell(shorten(t.rejection or "", 120), "bad" if t.is_wrong else "", hint=t.rejection or ""),
                Cell("") if t.is_wrong else speed_cell(t.pair),
            ]
            for t in advice.rejected
        ]
        table = Table([Cell(title) for title in ("", "Fix", "Why not", "Speed")], rows, words=4)
        blocks.append(Fold(Heading(f"{len(rows)} tried and dropped"), [table], is_open=not advice.kept))
    notes = ["Registers and scratch are the compiler's, results the interpreter's, and speed the model's."] * bool(
        total
    )
    if advice.passed_over:
        tried = name_some([result.title for result in advice.tried], "; ")
        notes.append(f"Tried on {tried}. For the {count(advice.passed_over, 'other build')}, name one in advise().")
    blocks += [Paragraph(" ".join(notes), "dim")] * bool(notes)
    return [*blocks, *margin_note(advice.tried)] if total else blocks


def _fixes(advice: Advice) -> Iterator[Fold]:
    """One edit is shown once, however many devices and variants it helps. The best for each of them is open."""
    same: dict[object, list[int]] = {}
    for index, trial in enumerate(advice.kept):
        same.setdefault((trial.pair.before.kernel, trial.fix.title, trial.diff), []).append(index)
    served, room = set[int](), _CELL_BYTES
    for place, indices in enumerate(same.values()):
        trials = [advice.kept[index] for index in indices]
        rows = {trial.pair.before.index for trial in trials}
        room -= len(cell := advice.cell(indices[0]))
        yield _fix(trials, cell if room >= 0 or not place else None, is_open=place < _MAX_OPEN and not rows <= served)
        served |= rows


def _fix(trials: Sequence[FixTrial], cell: str | None, *, is_open: bool) -> Fold:
    best, fix = trials[0], trials[0].fix
    speed = speed_cell(best.pair)
    badges = [Cell(f"up to {speed.text}", "good") if len(trials) > 1 and speed.tone == "good" else speed]
    badges = badges if best.pair.speed.ratio else []
    least_sure = max(trials, key=lambda each: (each.checked == "not run", each.checked == "close"))
    badges += [*(Cell(gain, "good") for gain in best.gains), _check(least_sure)]
    badges += [Cell("costs accuracy", "warn")] * bool(fix.accuracy)
    lines = [shorten(line, 200) for line in best.diff.split("\n")]
    blocks: list[Block] = [
        Patch(lines[:_MAX_PATCH] + ["@@ and more: .table has the whole diff @@"] * (len(lines) > _MAX_PATCH)),
        *([Button("Put into a new cell below", "insertCell", {"text": cell})] if cell else []),
        changes_table([t.pair for t in trials], [[t.pair.before.title] for t in trials], [""], always=_ALWAYS),
        *pair_notes([trial.pair for trial in trials]),
        *(Paragraph(text) for text in (fix.accuracy, fix.caution) if text),
        *([Paragraph(" ".join(least_sure.check_notes), "dim")] if least_sure.check_notes else []),
    ]
    return Fold(Heading(f"{best.pair.before.kernel}: {fix.title}", badges), blocks, is_open)


def _check(trial: FixTrial) -> Cell:
    if trial.checked == "same":
        return Cell("same results", "good", hint="In the interpreter, bit for bit, and with no new fault")
    if trial.checked == "close" and trial.verification:
        hint = "The largest error in the interpreter, as a share of the value plus the median value"
        error = trial.verification.error
        return Cell(f"results within {error:.1g}" if error else "results close", "note", hint=hint)
    return Cell("not run", "warn", hint=" ".join(trial.check_notes))


def _unanswered(advice: Advice) -> Iterator[Paragraph]:
    said: dict[str, list[str]] = {}
    for row, notes in advice.unanswered:
        if codes := list(dict.fromkeys(note.code for note in notes if note.is_about_speed)):
            reason = f"no edit that kernelscope can make answers {listed(codes)}. The findings say what to try."
        elif any(note.code == NEAR_ROOFLINE for note in notes):
            reason = "it is near the card's roofline."
        else:
            reason = "no finding calls for a fix."
        said.setdefault(reason, []).append(row.title)
    return (Paragraph(f"{name_some(titles, '; ')}: {reason}") for reason, titles in said.items())
