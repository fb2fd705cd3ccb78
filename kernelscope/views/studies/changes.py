"""The table of changes."""

from collections.abc import Sequence
from typing import Any

from kernelscope.results.columns import COLUMNS
from kernelscope.studies.comparing.pairs import FIGURES, SAME, Pair
from kernelscope.targets.accuracy import TOO_CLOSE
from kernelscope.views.accuracy import margin_hint
from kernelscope.views.document.blocks import Cell, Link, Table, Tone
from kernelscope.views.overview import shorten
from kernelscope.views.table import MISSING

_MORE_IS_BETTER = ("occupancy", "throughput")
TONES: dict[str, Tone] = {"faster": "good", "slower": "bad", TOO_CLOSE: "dim", "unknown": "dim"}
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
    figures.sort(key=lambda name: name not in always)
    titles = [*map(Cell, key_titles), _SPEED]
    titles += [Cell(COLUMNS[name].title, hint=COLUMNS[name].meaning) for name in figures]
    rows = [
        [
            *(Cell(shorten(word)) for word in words),
            speed_cell(pair),
            *(_figure_cell(name, pair.before.figures[name], pair.after.figures[name]) for name in figures),
        ]
        for pair, words in zip(pairs, keys, strict=True)
    ]
    return Table(titles, rows, len(key_titles) + 1, [Link(pair.after.index) for pair in pairs] if linked else ())


def speed_cell(pair: Pair) -> Cell:
    if not (pair.before.ok and pair.after.ok):
        failed = pair.before if pair.after.ok else pair.after
        return Cell(pair.verdict, "warn", hint=(failed.outcome.message or "")[:300])
    if (speedup := pair.speedup) is None:
        return Cell(MISSING, "dim", hint="The model has no estimate for one of the two.")
    if pair.verdict == SAME:
        return Cell(SAME, "dim", hint="The code and the launch are the same.")
    if pair.lack:
        hint = f"It is modelled as {times(speedup)} faster. Check that it still computes what it should."
        return Cell(pair.verdict, "warn", f"does {pair.lack}", hint)
    hint = margin_hint(pair.accuracy)
    if pair.verdict == TOO_CLOSE:
        return Cell(TOO_CLOSE, "dim", f"{speedup - 1:+.0%}" if abs(speedup - 1) >= 0.005 else "", hint)
    return Cell(f"{times(max(speedup, 1 / speedup))} {pair.verdict}", TONES[pair.verdict], hint=hint)


def times(factor: float) -> str:
    return f"{factor:,.0f}x" if factor >= 20 else f"{factor:.1f}x" if factor >= 2 else f"{factor:.2f}x"


def _figure_cell(name: str, before: Any, after: Any) -> Cell:
    old, new = _text(name, before), _text(name, after)
    if old == new:
        return Cell(new, "dim")
    if isinstance(before, str | None) or isinstance(after, str | None):
        return Cell(f"{old} → {new}")
    tone: Tone = "good" if (after > before) == (name in _MORE_IS_BETTER) else "bad"
    return Cell(f"{old} → {new}", tone, hint=f"{after / before - 1:+.0%}" if before else "")


def _text(name: str, value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or MISSING
    if name == "occupancy":
        return f"{value:.0%}"
    return f"{value:.3g}" if isinstance(value, float) and value < 100 else f"{value:,.0f}"
