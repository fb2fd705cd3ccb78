"""A split: its verdict, the launches that add up to it, and its assumptions."""

from kernelscope.studies.comparing.splits import ComparisonGroup, ModelledLaunch, Split
from kernelscope.views.accuracy import margin_hint, margin_note
from kernelscope.views.document.blocks import Block, Cell, Fold, Heading, Items, Paragraph, Table
from kernelscope.views.overview import count, shorten
from kernelscope.views.studies.changes import TONES, speed_notes
from kernelscope.views.table import MISSING

_MAX_GROUPS, _MAX_DETAILED, _MAX_ASSUMPTIONS = 24, 4, 20


def split_blocks(split: Split, *, in_cell: bool = False) -> list[Block]:
    groups, assumptions = split.groups[:_MAX_GROUPS], split.assumptions
    titles = [Cell(title) for title in ("", "Verdict", "Whole", "Parts")]
    titles += [Cell("ALU ratio", hint="ALU work of the whole kernel's calls, over that of the parts.")]
    blocks: list[Block] = [Table(titles, [_totals(group) for group in groups], words=2)]
    blocks += speed_notes([group.speed for group in groups if group.speed.assumes_trips])
    blocks += margin_note([group.result for group in groups if group.speedup], is_brief=in_cell)
    if len(groups) < len(split.groups):
        blocks.append(Paragraph(f"The first {len(groups)} of {len(split.groups):,}. .table has all.", "dim"))
    titles = [
        Cell(title)
        for title in ("", "Launch", "Work-items", "Bottleneck", "Time", "ALU run", "VGPRs", "Occupancy", "Code B")
    ]
    rows = [_launch(c, call) for c in groups[:_MAX_DETAILED] for call in (*c.whole.calls, *c.parts.calls)]
    blocks.append(Fold(Heading("Each launch"), [Table(titles, rows, words=4)]))
    more = [f"… and {len(assumptions) - _MAX_ASSUMPTIONS} more."] * (len(assumptions) > _MAX_ASSUMPTIONS)
    listed = Items([*assumptions[:_MAX_ASSUMPTIONS], *more])
    blocks.append(Fold(Heading(f"By the model, on {count(len(assumptions), 'assumption')}"), [listed], is_open=True))
    title = Heading(shorten(f"Split: {split.title}", 120))
    return [Fold(title, blocks, is_open=True)] if in_cell else [title, *blocks]


def _totals(group: ComparisonGroup) -> list[Cell]:
    times = [
        Cell(
            _time(plan.seconds, *plan.calls), aside=f"{_time(plan.overhead_seconds)} to launch" if plan.seconds else ""
        )
        for plan in (group.whole, group.parts)
    ]
    accuracy = group.result.accuracy
    ratio = f"{group.alu_ratio:.2f}" if group.alu_ratio and not group.speed.mismatch else MISSING
    return [
        Cell(shorten(group.place)),
        Cell(group.verdict, TONES[group.speed.verdict], hint=f"{group.speed.note} {margin_hint(accuracy)}".lstrip()),
        *times,
        Cell(ratio),
    ]


def _launch(group: ComparisonGroup, call: ModelledLaunch) -> list[Cell]:
    estimate, figures = call.estimate, call.result.figures
    modelled = (
        [estimate.bottleneck, _time(estimate.seconds, call), f"{estimate.counts['alu']:,.0f}"] if estimate else []
    )
    forms = (("vgprs", "d"), ("occupancy", ".0%"), ("code_bytes", ",d"))
    static = [MISSING if figures[name] is None else format(figures[name], form) for name, form in forms]
    size = "x".join(map(str, call.result.global_size or ()))
    return [
        Cell(text) for text in (shorten(group.place), shorten(call.title), size, *(modelled or [MISSING] * 3), *static)
    ]


def _time(seconds: float | None, *calls: ModelledLaunch) -> str:
    """It is marked if one of the calls that it covers assumes trips."""
    if seconds is None:
        return MISSING
    factor, unit = (1, "s") if seconds >= 0.9995 else (1e3, "ms") if seconds >= 0.9995e-3 else (1e6, "µs")
    about = "≈ " * any(call.result.assumes_trips for call in calls)
    return f"{about}{seconds * factor:.3g} {unit}"
