"""The table of every kernel on every device."""

from collections.abc import Sequence
from functools import partial

from kernelscope.results.kernel import KernelResult
from kernelscope.views.document.blocks import Block, ByMedium, Cell, Footnotes, Link, Paragraph, Table
from kernelscope.views.overview import Overview, shorten
from kernelscope.views.table import Field, field_groups, key_fields, verdict_tone

MAX_ROWS = 300
_HINTS = {
    "limiter": "next_step",
    "occupancy": "occupancy_note",
    "throughput": "assumptions",
    "est_seconds": "validation",
}
_STATUS = Cell(
    "Status",
    hint="ok; spills, if registers did not fit; scratch, if private arrays are in memory; or why the build failed.",
)


def blocks(overview: Overview) -> list[Block]:
    results = _chosen(overview)
    if not results:
        return []
    keys, groups = key_fields(swept=bool(overview.results.swept)), field_groups(results)
    fields = [field for members in groups.values() for field in members]
    headings = [(title, len(members)) for title, members in groups.items()]
    table = ByMedium(lambda: [_table(results, keys, fields, headings)], partial(_for_text, results, keys, fields))
    sample = f"{len(results)} of {len(overview.rows):,} rows: failures, the worst, and an even sample."
    return [
        table,
        *[Footnotes([f"{sample} With --name r, r.stats has them all."])] * (len(results) < len(overview.rows)),
    ]


def _table(
    results: Sequence[KernelResult], keys: list[Field], fields: list[Field], headings: Sequence[tuple[str, int]] = ()
) -> Table:
    return Table(
        [*map(_title, keys), _STATUS, *map(_title, fields)],
        [_row(result, keys, fields) for result in results],
        words=len(keys) + 1,
        links=[Link(result.index) for result in results],
        tones=["warn" if result.ok and result.verdict != "ok" else "" for result in results],
        groups=headings,
    )


def _for_text(results: Sequence[KernelResult], keys: list[Field], fields: list[Field]) -> list[Block]:
    """Text cannot scroll. It gets the main figures, then the others that vary, and once what a card's rows share."""
    cards: dict[str, list[KernelResult]] = {result.device: [] for result in results}
    for result in (result for result in results if result.ok):
        cards[result.device].append(result)
    minor = [field for field in fields if not field.is_main]
    varying = [x for x in minor if any(len({str(_cell(x, row)) for row in rows}) > 1 for rows in cards.values())]
    firsts = [rows[0] for rows in cards.values() if rows]
    shared = [x for x in minor if x not in varying and any(row.figures[x.name] is not None for row in firsts)]
    blocks: list[Block] = [_table(results, keys, [field for field in fields if field.is_main])]
    blocks += [_table([result for result in results if result.ok], keys, varying)] if varying else []
    if shared:
        rows = [[Cell(shorten(row.device, 80)), *(_cell(field, row) for field in shared)] for row in firsts]
        blocks += [
            Paragraph("The same in every row of a card:", "dim"),
            Table([Cell("Device"), *map(_title, shared)], rows),
        ]
    return blocks


def _title(field: Field) -> Cell:
    return Cell(field.column.title, hint=field.explanation, is_text=not field.is_number)


def _row(result: KernelResult, keys: list[Field], fields: list[Field]) -> list[Cell]:
    cells = [Cell(shorten(field.text(result), 80)) for field in keys]
    cells.append(Cell(result.verdict, verdict_tone(result.verdict), is_badge=True))
    if result.ok:
        return cells + [_cell(field, result) for field in fields]
    return [*cells, Cell(shorten((result.outcome.message or "").partition("\n")[0], 160), span=len(fields))]


def _cell(field: Field, result: KernelResult) -> Cell:
    value, aside = result.figures[field.name], field.aside(result)
    return Cell(
        field.text(result),
        "dim" if value is None else "warn" if value and field.is_alarm else "",
        aside=aside,
        hint=result.figures[_HINTS[field.name]] or "" if field.name in _HINTS else "",
        value=value if field.name in ("est_seconds", "memory_gbs") or aside or field.is_guess(result) else None,
        meter=value if field.name == "occupancy" else None,
    )


def _chosen(overview: Overview) -> Sequence[KernelResult]:
    """Of too many rows: some that failed, the worst, and an even sample of all."""
    results = overview.rows
    if len(results) <= MAX_ROWS or overview.is_complete:
        return results
    failed = [result for result in results if not result.ok]
    notable = {result.index for result in [*failed[: MAX_ROWS // 6], *overview.worst_first[: MAX_ROWS // 6]]}
    places = MAX_ROWS - len(notable)
    sample = {place * (len(results) - 1) // (places - 1) for place in range(places)}
    return [results[index] for index in sorted(notable | sample)]
