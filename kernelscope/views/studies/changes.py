"""The table of changes."""

from collections.abc import Sequence
from typing import Any

from kernelscope.results.columns import COLUMNS
from kernelscope.studies.comparing.pairs import FIGURES, SAME, Pair
from kernelscope.studies.comparing.speeds import ON_TRIPS, Speed, worded
from kernelscope.targets.accuracy import TOO_CLOSE
from kernelscope.views.accuracy import margin_hint
from kernelscope.views.document.blocks import Block, Cell, Link, Paragraph, Table, Tone
from kernelscope.views.overview import shorten
from kernelscope.views.table import MISSING
from kernelscope.views.units import duration

_MORE_IS_BETTER = ("occupancy", "throughput")
TONES: dict[str, Tone] = {"faster": "good", "slower": "bad", TOO_CLOSE: "dim", "unknown": "dim", ON_TRIPS: "warn"}
_MAX_NOTES = 4
_HIDDEN = "Launch overhead hides changes in the kernels' own speed. Give each launch more work."
_SPEED = Cell("Speed", hint="By the model, against the baseline. A change within its error is too close to tell.")


def changes_table(
    pairs: Sequence[Pair],
    keys: Sequence[Sequence[str]],
    key_titles: Sequence[str],
    *,
    always: Sequence[str] = (),
    linked: bool = False,
) -> Table:
    """A row for each pair, which starts with its ``keys``, and has the figures that changed in any."""
    built = [pair for pair in pairs if pair.before.ok and pair.after.ok]
    figures = [
        name
        for name in FIGURES
        if name in always or any(p.before.figures[name] != p.after.figures[name] for p in built)
    ]
    figures = [name for name in figures if name != "throughput" or name in always]  # the speed says it
    if any(pair.before.figures["est_seconds"] and pair.after.figures["est_seconds"] for pair in built):
        always = ("est_seconds", *always)
        figures = ["est_seconds", *(name for name in figures if name != "throughput")]
    figures.sort(key=lambda name: name not in always)
    titles = [*map(Cell, key_titles), _SPEED]
    titles += [Cell(COLUMNS[name].title, hint=COLUMNS[name].meaning) for name in figures]
    rows = [
        [
            *(Cell(shorten(word)) for word in words),
            speed_cell(pair),
            *(_figure_cell(name, pair) for name in figures),
        ]
        for pair, words in zip(pairs, keys, strict=True)
    ]
    return Table(titles, rows, len(key_titles) + 1, [Link(pair.after.index) for pair in pairs] if linked else ())


def speed_cell(pair: Pair) -> Cell:
    if not (pair.before.ok and pair.after.ok):
        failed = pair.before if pair.after.ok else pair.after
        return Cell(pair.verdict, "warn", hint=(failed.outcome.message or "")[:300])
    speed = pair.speed
    if (ratio := speed.ratio) is None:
        return Cell(MISSING, "dim", hint="The model has no estimate for one of the two.")
    if pair.verdict == SAME:
        return Cell(SAME, "dim", hint="The code and the launch are the same.")
    if pair.lack:
        return Cell(pair.verdict, "warn", f"does {pair.lack}", f"It is modelled as {worded(ratio)}. {pair.note}")
    if pair.verdict == ON_TRIPS:
        return Cell(ON_TRIPS, "warn", hint=pair.note)
    about, hint = "≈ " * speed.assumes_trips, f"{pair.note} {margin_hint(pair.accuracy)}".lstrip()
    if speed.hidden:
        return Cell(f"{about}{TOO_CLOSE}", "dim", f"{worded(speed.hidden)} but for launch overhead", hint)
    if pair.verdict == TOO_CLOSE:
        return Cell(f"{about}{TOO_CLOSE}", "dim", f"{ratio - 1:+.0%}" if abs(ratio - 1) >= 0.005 else "", hint)
    return Cell(f"{about}{worded(ratio)}", TONES[pair.verdict], hint=hint)


def speed_notes(speeds: Sequence[Speed]) -> list[Block]:
    """What qualifies some verdicts, and the next step. It is said in full where there are few."""
    notes = list(dict.fromkeys(note for speed in speeds if (note := speed.note)))
    if len(speeds) > 1 and notes:
        notes = [f"{ON_TRIPS.capitalize()}: {x.doubt}. Give {x.wanted}." for x in speeds if x.verdict == ON_TRIPS]
        notes += [
            f"≈ rests on assumed loop trips. Give {speed.wanted}."
            for speed in speeds
            if speed.assumes_trips and speed.verdict != ON_TRIPS
        ]
        notes += [_HIDDEN] * any(speed.hidden for speed in speeds)
    return [Paragraph(shorten(note, 400), "warn") for note in list(dict.fromkeys(notes))[:_MAX_NOTES]]


def pair_notes(pairs: Sequence[Pair]) -> list[Block]:
    return speed_notes([pair.speed for pair in pairs if pair.verdict != SAME and not pair.lack])


def _figure_cell(name: str, pair: Pair) -> Cell:
    before, after = pair.before.figures[name], pair.after.figures[name]
    old, new = _text(name, before), _text(name, after)
    if name in ("est_seconds", "throughput") and pair.speed.assumes_trips:
        return Cell(f"≈ {old} → {new}", "dim", hint=pair.note)
    if old == new:
        return Cell(new, "dim")
    if isinstance(before, str | None) or isinstance(after, str | None):
        return Cell(f"{old} → {new}")
    tone: Tone = "good" if (after > before) == (name in _MORE_IS_BETTER) else "bad"
    return Cell(f"{old} → {new}", tone, hint=f"{after / before - 1:+.0%}" if before else "")


def _text(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or MISSING
    if name == "est_seconds":
        return duration(value)
    if name == "occupancy":
        return f"{value:.0%}"
    return f"{value:.3g}" if isinstance(value, float) and value < 100 else f"{value:,.0f}"
