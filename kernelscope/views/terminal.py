"""Reports and progress in a terminal."""

from __future__ import annotations

import contextlib
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from rich.cells import cell_len
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from kernelscope.views.isa import COLOURS, gutters, scratch_label

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.records.listing import Listing
    from kernelscope.views.overview import Overview, Remark

_UNLIMITED = 10_000
_MAX_REMARKS, _MAX_LISTINGS, _MAX_INSTRUCTIONS = 20, 200, 300
_STYLES = {"ok": "green", "spills": "bold dark_orange", "scratch": "bold dark_orange", "unsupported": "yellow"}

_Column = tuple[str, list[str], bool]
"""A title, the cells, and whether they are numbers."""


def print_report(report: Report, *, listings: bool = False) -> None:
    from kernelscope.views.document.blocks import as_text
    from kernelscope.views.findings import findings_text
    from kernelscope.views.overview import Overview
    from kernelscope.views.studies.studies import report_blocks

    console, overview = _console(), Overview(report)
    name = report.entries[0].build.source.name if report.entries else "report"
    tallies = [Text(f"  [{phrase}]", _STYLES.get(verdict, "red")) for verdict, phrase in overview.tallies]
    console.print(Text.assemble((f"{name}: {overview.headline}", "bold"), *tallies))
    _print_statistics(console, overview)
    _print_remarks(console, overview.failures, "red")
    if overview.can_reduce:
        console.print("To find the cause, `kernelscope reduce FILE` shrinks the source on this machine.")
    _print_remarks(console, overview.warnings, "yellow")
    _print_budgets(console, overview)
    _print_remarks(console, overview.cautions, "")
    _print_remarks(console, overview.guesses, "")
    _print_remarks(console, overview.next_steps, "")
    for text in filter(None, (findings_text(report), as_text(report_blocks(report)))):
        console.print(Text(f"\n{text}\n"))
    _print_remarks(console, overview.notes, "dim")
    console.print(Text(overview.stamp, "dim"), end="\n\n")
    for result in overview.results if listings else ():
        if listing := result.row.outcome.listing():
            console.print(Text(f"; {result.title}", "bold"))
            _print_listing(console, listing)


def print_warnings(report: Report) -> None:
    """The compiler's warnings, on standard error, for formats that have no place for them."""
    from kernelscope.views.overview import Overview

    _print_remarks(_console(stderr=True), Overview(report).warnings, "yellow")


def print_records(records: Sequence[Mapping[str, Any]], titles: Mapping[str, str]) -> None:
    columns = [
        (
            title,
            ["n/a" if record[name] is None else str(record[name]) for record in records],
            not any(isinstance(record[name], str) for record in records),
        )
        for name, title in titles.items()
    ]
    _print_columns(_console(), columns[:1], columns[1:], [""] * len(records))


@contextlib.contextmanager
def progress_bar(name: str) -> Iterator[Callable[[int, int], None] | None]:
    """Yield a callback that moves a bar on standard error; None if nobody is watching that."""
    if not sys.stderr.isatty():
        yield None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=_console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(f"Compiling {name}", total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)


def _console(*, stderr: bool = False) -> Console:
    console = Console(stderr=stderr, force_jupyter=False, soft_wrap=True, highlight=False)
    if not console.is_terminal:
        console.width = _UNLIMITED  # a pipe gets each row on one line
    return console


def _print_statistics(console: Console, overview: Overview) -> None:
    from kernelscope.views.table import field_groups, key_fields

    results = overview.results
    keys = [
        (field.column.title, [field.text(result) for result in results], False)
        for field in key_fields(swept=bool(overview.report.swept))
    ]
    figures = [
        (field.column.title, [field.text(result) if result.ok else "" for result in results], field.is_number)
        for fields in field_groups(results).values()
        for field in fields
    ]
    verdicts = [result.verdict for result in results]
    styles = ["" if verdict == "ok" else _STYLES.get(verdict, "red") for verdict in verdicts]
    _print_columns(console, keys, [("Status", verdicts, False), *(figures if overview.worst_first else ())], styles)


def _print_columns(console: Console, keys: list[_Column], others: list[_Column], styles: Sequence[str]) -> None:
    """As many tables as the terminal's width calls for, each starting with ``keys``. No figure is ever cut."""

    def width(columns: Sequence[list[str]]) -> int:
        return sum(len(column[0]) + 2 for column in columns) - 2

    first = [_padded(column) for column in keys]
    parts: list[list[list[str]]] = [[]]
    for column in map(_padded, others):
        if parts[-1] and width([*first, *parts[-1], column]) > console.width:
            parts.append([])
        parts[-1].append(column)
    for part in parts:
        titles, *rows = map("  ".join, zip(*first, *part, strict=True))
        lines = [Text(row.rstrip(), style) for row, style in zip(rows, styles, strict=True)]
        console.print(Text("\n").join([Text(), Text(titles.rstrip(), "bold"), Text("-" * len(titles), "dim"), *lines]))
    console.print()


def _padded(column: _Column) -> list[str]:
    """The title and the cells, all of one width. Rich's own tables take seconds over a long sweep."""
    title, cells, is_number = column
    lengths = [(text, cell_len(text)) for text in (title, *cells)]
    width = max(length for _, length in lengths)
    return [" " * (width - length) + text if is_number else text + " " * (width - length) for text, length in lengths]


def _print_budgets(console: Console, overview: Overview) -> None:
    """For the worst kernels: why those that spill have the budget that they have, and the notes of each."""
    from kernelscope.views.overview import grouped

    budgets, notes = [], []
    for result in overview.worst_first[:_MAX_LISTINGS]:
        if listing := result.row.outcome.listing():
            notes += [(result.title, note) for note in listing.notes]
            if result.spills and (reason := listing.figures.budget_reason):
                budgets.append((result.title, f"the budget is {listing.figures.vgpr_budget} VGPRs. {reason}"))
    _print_remarks(console, grouped(budgets), "")
    _print_remarks(console, grouped(notes), "dim")


def _print_remarks(console: Console, remarks: Sequence[Remark], style: str) -> None:
    for remark in remarks[:_MAX_REMARKS]:
        subject = remark.subject and remark.subject + (":\n" if "\n" in remark.text else ": ")
        console.print(Text(subject + remark.text, style))
    if len(remarks) > _MAX_REMARKS:
        console.print(Text(f"… and {len(remarks) - _MAX_REMARKS:,} more like these.", style))


def print_listing(listing: Listing) -> None:
    """The start of a listing that is a cell's value."""
    console = _console()
    console.print(Text(f"; {listing.signature.name}: {len(listing.code):,} instructions", "bold"))
    _print_listing(console, listing, _MAX_INSTRUCTIONS)
    if (more := len(listing.code) - _MAX_INSTRUCTIONS) > 0:
        console.print(Text(f"… and {more:,} more. `.instructions` has them all.", "dim"))


def _print_listing(console: Console, listing: Listing, limit: int | None = None) -> None:
    for instruction, gutter in zip(listing.code[:limit], gutters(listing.code), strict=False):
        line = Text.assemble((gutter, "dim"), f"{instruction.text:<64}")
        line.highlight_words([instruction.opcode], COLOURS[instruction.kind])
        if instruction.line:
            line.append(f" ; line {instruction.line}", "dim")
        if label := scratch_label(instruction):
            line.append(f" <-- {label}", _STYLES["spills"])
        line.rstrip()
        console.print(line)
    console.print()
