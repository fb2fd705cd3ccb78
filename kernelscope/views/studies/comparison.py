"""A comparison: the table of changes, then for the most telling pairs what grew and the ISA diff."""

import itertools
from collections.abc import Sequence
from functools import partial

from kernelscope.studies.comparing.comparison import Comparison, diff_of
from kernelscope.studies.comparing.growth import Growth, growth_of
from kernelscope.studies.comparing.inputs import differences, source_diff
from kernelscope.studies.comparing.isa_diff import IsaDiff, Side
from kernelscope.studies.comparing.pairs import SAME, Pair
from kernelscope.studies.comparing.speeds import ON_TRIPS
from kernelscope.studies.findings.launches import launch_faults
from kernelscope.targets.accuracy import TOO_CLOSE
from kernelscope.views.accuracy import margin_note
from kernelscope.views.charts.changes import changes_chart
from kernelscope.views.charts.svg import picture
from kernelscope.views.document.blocks import (
    Block,
    Cell,
    Drawing,
    Fold,
    Half,
    Heading,
    Paragraph,
    Patch,
    SideBySide,
    Table,
)
from kernelscope.views.overview import count, name_some, shorten
from kernelscope.views.studies.changes import changes_table, pair_notes, speed_cell

_MAX_ROWS, _MAX_GROWTHS, _MAX_PATCH = 60, 10, 60
_MAX_OPEN_ROWS, _CONTEXT = 8, 2


def comparison_blocks(comparison: Comparison, *, in_cell: bool = False, with_chart: bool = False) -> list[Block]:
    """``in_cell`` gives the short form that follows a report's own table. A notebook gets the chart separately."""
    pairs = comparison.pairs
    shown = _some(pairs)
    baselines = list(dict.fromkeys(pair.names[0] for pair in pairs))
    keys = [(pair.shared, pair.names[1] if len(baselines) == 1 else " → ".join(pair.names)) for pair in shown]
    blocks: list[Block] = [] if in_cell else [Paragraph(_inputs(shown), "dim"), *_patch(pairs[0])]
    blocks += [Paragraph(note, "warn") for note in comparison.notes]
    skip = int(len({pair.shared for pair in pairs}) == 1)  # the heading has what all rows share
    blocks.append(changes_table(shown, [key[skip:] for key in keys], ("", "Build")[skip:], linked=in_cell))
    blocks += pair_notes(shown)
    if not in_cell or any(pair.verdict == TOO_CLOSE for pair in shown):
        sides = (side for pair in shown if pair.speedup for side in (pair.before, pair.after))
        blocks += margin_note(sides, is_brief=in_cell)
    if len(shown) < len(pairs):
        note = f"{len(shown)} of {len(pairs):,} rows: the fastest, the slowest and an even sample. .changes has all."
        blocks.append(Paragraph(note, "dim"))
    if with_chart and (chart := changes_chart(pairs)):
        blocks.append(Drawing(partial(picture, chart)))
    explained = sorted((p for p in pairs if p.before.ok and p.after.ok), key=lambda pair: -pair.contrast)
    for place, pair in enumerate(explained[: 2 if in_cell else 6]):
        lines = 120 if in_cell else 400 if place else 1_000
        blocks += _explanation(pair, lines, is_open=not (in_cell or place))
    subject = f" {pairs[0].place()}," if skip and pairs[0].shared else ""
    against = name_some([name for name in baselines if name.partition(" (")[0] not in set(baselines) - {name}])
    title = Heading(shorten(f"Changes{subject} against {against}", 140), _leaders(pairs))
    return [Fold(title, blocks, is_open=len(pairs) <= _MAX_OPEN_ROWS)] if in_cell else [title, *blocks]


def isa_diff_blocks(diff: IsaDiff, limit: int = 4_000) -> list[Block]:
    return [Heading("ISA diff", [Cell(diff.summary)]), _side_by_side(diff, limit)]


def _some(pairs: Sequence[Pair]) -> list[Pair]:
    if len(pairs) <= _MAX_ROWS:
        return list(pairs)
    ranked, third = sorted(range(len(pairs)), key=lambda index: pairs[index].speedup or 1), _MAX_ROWS // 3
    sample = (place * (len(pairs) - 1) // (third - 1) for place in range(third))
    return [pairs[index] for index in sorted({*ranked[:third], *ranked[-third:], *sample})]


def _leaders(pairs: Sequence[Pair]) -> list[Cell]:
    """The best that was gained, or else that nothing was; and what only seems to gain."""
    known = [pair for pair in pairs if pair.speed.ratio]
    cautions = []
    if idle := next((lack for pair in known if pair.peers and (lack := pair.peers.idleness(pair.before))), None):
        cautions.append(Cell(f"the baseline does {idle}", "warn"))
    if len(pairs) == 1 or not known:
        return [*map(speed_cell, known), *cautions]
    if lacking := sum(bool(pair.lack) for pair in known):
        cautions.append(Cell(f"{lacking:,} {'does' if lacking == 1 else 'do'} far less work", "warn"))
    if undecided := sum(pair.verdict == ON_TRIPS for pair in known):
        cautions.append(Cell(f"{undecided:,} {'depends' if undecided == 1 else 'depend'} on trips", "warn"))
    faster = sorted((pair for pair in known if pair.verdict == "faster"), key=lambda pair: -(pair.speedup or 0))
    if best := next((pair for pair in faster if not any(launch_faults(pair.after))), None):
        text = f"{best.names[1]}: {speed_cell(best).text} {best.place('for')}"
        return [Cell(shorten(text.rstrip()), "good"), *cautions]
    if faster:
        return [Cell("none that can be launched is faster"), *cautions]
    if hidden := [pair for pair in known if not pair.lack and (pair.speed.hidden or 0) > 1]:
        best = max(hidden, key=lambda pair: pair.speed.hidden or 0)
        text = f"{best.names[1]}: {'≈ ' * best.speed.assumes_trips}{speed_cell(best).aside}"
        return [Cell(shorten(text), "note"), *cautions]
    clearly = "clearly " * any(pair.verdict == TOO_CLOSE for pair in known)
    basis = ", on assumed trips" * any(pair.speed.assumes_trips and pair.verdict != SAME for pair in known)
    text = f"{'no other' if lacking or undecided else 'none'} is {clearly}faster{basis}"
    return [*[Cell(text)] * (not idle and undecided < len(known)), *cautions]


def _inputs(pairs: Sequence[Pair]) -> str:
    found: dict[str, list[str]] = {}
    for pair in pairs:
        for each in differences(pair.before, pair.after):
            found.setdefault(each.input, []).append(shorten(f"{each.before} → {each.after}", 160))
    parts = [
        f"{name} ({values[0]})" if len(set(values)) == 1 and name != "source" else name
        for name, values in found.items()
    ]
    if not parts:
        return "Source, device, options and compiler are the same."
    same = [name for name in ("source", "device", "options", "compiler") if name not in found]
    return f"What differs: {'; '.join(parts)}." + (f" The same: {', '.join(same)}." if same else "")


def _patch(pair: Pair) -> list[Block]:
    lines = source_diff(pair.before.source, pair.after.source).splitlines()
    patch = Patch([shorten(line, 200) for line in lines[:_MAX_PATCH]] + ["@@ and more @@"] * (len(lines) > _MAX_PATCH))
    return [Fold(Heading("Source diff"), [patch], is_open=len(lines) <= 16)] if lines else []


def _explanation(pair: Pair, limit: int, *, is_open: bool) -> list[Block]:
    if not (pair.before.has_code and pair.after.has_code):
        return []
    diff, growths = diff_of(pair), growth_of(pair)
    title = shorten(": ".join(filter(None, (pair.shared, " → ".join(pair.names)))), 110)
    if diff.is_same:
        return [Paragraph(f"{title}. {diff.summary}.", "dim")]
    blocks: list[Block] = [_growth_table(growths[:_MAX_GROWTHS])] if growths else []
    if len(growths) > _MAX_GROWTHS:
        blocks.append(Paragraph(f"… and {count(len(growths) - _MAX_GROWTHS, 'smaller change')}.", "dim"))
    hint = "Register names and addresses are ignored. Moved: elsewhere on the other side. Rewired: other operands."
    blocks.append(_side_by_side(diff, limit))
    heading = shorten(f"{f'What changed {pair.place()}'.rstrip()}: {' → '.join(pair.names)}", 130)
    return [Fold(Heading(heading, [Cell(f"ISA: {diff.summary}", hint=hint)]), blocks, is_open)]


def _growth_table(growths: Sequence[Growth]) -> Table:
    largest = max(abs(growth.change) for growth in growths)
    titles = [
        Cell("Charged to", hint="A function's count includes the lines and builtins in it."),
        Cell(""),
        Cell("Inlined", hint="How many calls were replaced by this code."),
        Cell("Unrolled", hint="How many copies of it unrolling made, in each of those."),
        Cell("Instructions", hint="In the code, however often they run. Each operation of a bundle counts."),
        Cell("Change"),
    ]
    rows = []
    for growth in growths:
        charge, sides = growth.charge, (growth.old, growth.new)
        rows.append(
            [
                Cell(charge.by if charge.by != "line" else f"line {charge.line}" if charge.line else ""),
                Cell(shorten(charge.name, 50), is_code=charge.by != "line" or bool(charge.line), aside=_where(growth)),
                _copies([side.inlined if side else None for side in sides]),
                _copies([side.unrolled if side else None for side in sides]),
                Cell("{:,} → {:,}".format(*growth.sizes)),
                Cell(f"{growth.change:+,}", "bad" if growth.change > 0 else "good", bar=growth.change / largest),
            ]
        )
    return Table(titles, rows, words=2)


def _where(growth: Growth) -> str:
    charge = growth.charge
    return f"called on line {charge.line}" if charge.by != "line" and charge.line else ""


def _copies(counts: Sequence[int | None]) -> Cell:
    known = list(dict.fromkeys(number for number in counts if number))
    return Cell(" → ".join(f"{number}x" for number in known), "dim" if known == [1] else "")


def _side_by_side(diff: IsaDiff, limit: int) -> SideBySide:
    """The changes with a little context, up to ``limit`` lines."""
    changed = [any(side and side.change != "same" for side in line) for line in diff.lines]

    def is_shown(index: int) -> bool:
        return diff.is_same or any(changed[max(index - _CONTEXT, 0) : index + _CONTEXT + 1])

    lines: list[tuple[Half | None, Half | None] | str] = []
    for shown, run in itertools.groupby(range(len(diff.lines)), is_shown):
        indices = list(run)
        if not shown and len(indices) > 1:
            lines.append(f"{len(indices):,} the same")
            continue
        room = max(limit - len(lines), 0)
        lines += [(_half(diff.lines[index][0]), _half(diff.lines[index][1])) for index in indices[:room]]
        if len(indices) > room:
            lines.append(f"… and {len(diff.lines) - indices[room]:,} more lines: isa_diff().table has all")
            break
    return SideBySide(diff.titles, lines)


def _half(side: Side | None) -> Half | None:
    return Half(shorten(side.instruction.text, 90), side.change, side.instruction.line) if side else None
