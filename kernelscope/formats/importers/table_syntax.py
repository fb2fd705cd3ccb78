"""Find statistics tables in text, however a spreadsheet or a forum has rewritten them."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernelscope.errors import ArgumentError
from kernelscope.formats.importers.table_breaks import header_spans, rows_at
from kernelscope.formats.importers.table_cells import MISSING, UNIT, Cell, column_of, is_number, key, read_cell


@dataclass(frozen=True)
class TableRow:
    """The known values of a row, by figure. ``titles`` is empty for a table without a header."""

    line: int
    values: dict[str, Cell]
    titles: tuple[str, ...]
    caption: str | None
    width: int


SHADER_ANALYZER_WIDTH = 18
# Rows without a header, by the shape of their cells: "n" is a number, "t" text.
_HEADERLESS = {
    "tnnnnnnnnnntttnnnn": "Name,GPR,Min,Max,Avg,Est Cycles,ALU:Fetch,,,,,BottleNeck,,,Pixels\\Clock,,,Scratch Reg",
    "tnnnnnnnnnntnn": "Name,GPR,Scratch Reg,Min,Max,Avg,ALU,Fetch,Write,Est Cycles,ALU:Fetch,BottleNeck,"
    "Threads\\Clock,Throughput",
}
_BOTTLENECK = re.compile(r"\b(?:ALU|TEX|EXP|Fetch|Write)\b(?![:_])")
_SEPARATORS = (",", ";", "\t", "|", "  ", " ")
_MIN_TITLES = 3
_MAX_NAME_WORDS = 8
_MAX_LINE = 4000
# Without its colon, a word above a table is just a title.
_CAPTION = re.compile(r"""[,;\t"']*([A-Za-z_][\w.$]*(?: \d+)?(?: \[.*\])?) ?:"?(?:$|[,;\t])""")
# What belongs to one cell although it has spaces in it.
_WORD = re.compile(
    rf"\S*\d {UNIT}(?!\S)|ALU Ops|(?:Global|Texture) (?:Fetch|Write)"
    rf"|(?:Est Cycles\S*|Scratch (?:Reg|Registers|Memory|Size)\b|Code (?:Length|Size)|\S+)(?: [(\[]{UNIT}[)\]])?"
)
_LEAD = re.compile(r"[^\t;|]{1,400}:(?= )")  # a sentence or a caption before rows
_RULE = re.compile(r" *-{8,}\s*")
_HINTS = ("gpr", "scratch", "alu", "cycles", "lds")


def read_rows(text: str, is_intact: bool = False) -> Iterator[TableRow]:
    """The rows of every table. Lines that belong to no table, such as titles and totals, are passed over.

    Where the tables are known to be intact, so is a line of another length. Otherwise it may be a damaged row.
    """
    header: list[str] = []
    separator, caption, pending, is_ruled = ",", None, None, False
    lines = unicodedata.normalize("NFKC", text).split("\n")
    for number, (raw, following) in enumerate(zip(lines, [*lines[1:], ""], strict=True), 1):
        if is_intact and _RULE.fullmatch(following):  # a part of a table may have few titles that are known
            titles = _split(raw.strip(), "  ")
            separator, header, is_ruled = "  ", titles * (titles[0] in ("Kernel", "Device")), True
            continue
        if is_ruled and not raw.strip():
            header, is_ruled = [], False
        for line in _with_breaks(raw.strip(" "), separator, header):
            if len(line) > _MAX_LINE or not line.strip(',;\t|"-=: '):
                continue
            if found := _header(line):
                (separator, header), caption, pending = found, pending, None
                continue
            cells = _cells(line, separator, header)
            bare = None if len(cells) == len(header) else _headerless(line)
            if bare or (header and (len(cells) == len(header) or not is_intact) and _is_data(cells, header)):
                caption, pending = pending or caption, None
                cells, titles = bare or (cells, header)
                stated = () if bare else tuple(header)
                yield TableRow(number, _values(cells, titles, number), stated, caption, len(titles))
            elif title := _CAPTION.match(line):
                pending = title[1]


def _with_breaks(line: str, separator: str, header: Sequence[str]) -> list[str]:
    """The lines that this one was made of, if it holds a header with its rows, or several rows."""
    layouts = [(separator, header)] if header else []
    if not header and _BOTTLENECK.search(line):
        layouts = [(mark, titles.split(",")) for titles in _HEADERLESS.values() for mark in _SEPARATORS]
    lines, done = list[str](), 0
    start = lead.end() if (lead := _LEAD.match(line)) else 0
    for mark, titles in layouts:
        rows, end = rows_at(line, start, mark, _titled(titles))
        if len(rows) > 1:
            lines, done = [line[:start], *(_padded(row, mark, titles) for row in rows)], end
            break
    is_hinted = any(word in line.lower() for word in _HINTS)
    while is_hinted and (table := _next_table(line, done)):
        lines, done = lines + table[0], table[1]
    return [*lines, line[done:].lstrip(",;| ")] if lines else [line]


def _next_table(line: str, start: int) -> tuple[list[str], int] | None:
    """What precedes a header, the header and its rows; and where they end."""
    for begin, end in header_spans(line, start):
        if (found := _header(line[begin:end])) and column_of(found[1][0]) and column_of(found[1][-1]):
            rows, stop = rows_at(line, end, *found)
            if rows:
                return [line[start:begin].strip(",;| "), line[begin:end], *rows], stop
    return None


def _titled(header: Sequence[str]) -> Sequence[str]:
    """Without the empty columns on either side."""
    places = [index for index, title in enumerate(header) if title]
    return header[places[0] : places[-1] + 1]


def _padded(row: str, separator: str, header: Sequence[str]) -> str:
    return separator * next(index for index, title in enumerate(header) if title) + row


def _split(line: str, separator: str) -> list[str]:
    if separator == " ":
        cells = _WORD.findall(" ".join(line.split()))
    elif separator == "  ":
        cells = re.split(r" {2,}", line)
    else:
        try:
            cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
        except csv.Error:
            cells = []
    return [cell.strip() for cell in cells]


def _header(line: str) -> tuple[str, list[str]] | None:
    if not any(word in line.lower() for word in _HINTS):
        return None
    splits = {separator: _split(line, separator) for separator in _SEPARATORS}
    scores = {separator: len({key(cell) for cell in cells if column_of(cell)}) for separator, cells in splits.items()}
    best = max(scores, key=scores.__getitem__)
    titles = [cell for cell in splits[best] if cell]
    # Prose can mention a few titles too, but a header is mostly titles.
    share = 0.6 if best == " " else 0.3
    if scores[best] < max(_MIN_TITLES, share * len(titles)) or any(map(is_number, titles)):
        return None
    return best, splits[best]


def _cells(line: str, separator: str, header: Sequence[str]) -> list[str]:
    cells = _split(line, separator)
    if separator == "  " and len(cells) != len(header):
        separator, cells = " ", _split(line, " ")
    columns = [column_of(title) for title in header]
    at = next((index for index, column in enumerate(columns) if column and column.figure == "device"), None)
    if separator == " " and at is not None and (extra := len(cells) - len(header)) > 0:
        words = cells[at : at + extra + 1]
        if (
            len(words) <= _MAX_NAME_WORDS and sum(map(is_number, words)) <= 1
        ):  # a card's name has spaces, and perhaps a number
            cells[at : at + extra + 1] = [" ".join(words)]
    return cells


def _is_data(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a line under a header is a row, if perhaps a damaged one, rather than a remark."""
    pairs = [(column_of(title), cell) for title, cell in zip(header, cells, strict=False)]
    if any(column and column.figure == "device" and key(cell) in ("total", "sum", "average") for column, cell in pairs):
        return False
    numeric = [cell for column, cell in pairs if column and column.type != "text" and cell]
    readable = sum(cell.lower() in MISSING or is_number(cell) for cell in numeric)
    if len(cells) == len(header):
        return readable > max(min(1, len(numeric) / 2), len(numeric) / 4)
    return readable > max(1, len(numeric) / 2)


def _headerless(line: str) -> tuple[list[str], list[str]] | None:
    if not _BOTTLENECK.search(line):
        return None
    for separator in _SEPARATORS:
        cells = _split(line, separator)
        while cells and not cells[-1]:
            cells.pop()
        while cells and not cells[0]:
            cells.pop(0)
        for shape, titles in _HEADERLESS.items():
            header = titles.split(",")
            fitted = _cells(line, " ", header) if separator == " " else cells
            kinds = ["?" if cell.lower() in MISSING else "tn"[is_number(cell)] for cell in fitted]
            # A cell or two that do not fit are damage, which reading the values will name.
            if (
                len(kinds) == len(shape)
                and "n" in kinds
                and sum(a not in ("?", b) for a, b in zip(kinds, shape, strict=True)) <= 2
            ):
                return fitted, header
    return None


def _values(cells: Sequence[str], header: Sequence[str], line: int) -> dict[str, Cell]:
    titled = max(index for index, title in enumerate(header) if title) + 1
    if any(cells[len(header) :]) or len(cells) < titled:
        too_many = "Give each row a line of its own, and quote decimal commas or separate by semicolons"
        advice = too_many if len(cells) > titled else "Complete or delete it"
        raise ArgumentError(f"Line {line} has {len(cells)} cells, and its header has {titled}. {advice}.")
    values: dict[str, Cell] = {}
    plain_first = sorted(zip(header, cells, strict=False), key=lambda pair: "(" in pair[0])
    for title, cell in plain_first:
        if known := read_cell(cell, title, line):
            values.setdefault(*known)
    return values
