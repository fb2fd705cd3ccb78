"""Find statistics tables in text, however a spreadsheet or a forum has rewritten them."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kernelscope.errors import ArgumentError
from kernelscope.records.base import Record
from kernelscope.records.tables import read_table

Cell = int | float | str


class TableColumn(Record, frozen=True):
    """A ``size`` is a count for which the tools print 0 if they do not know it. A ``rate`` has a unit."""

    figure: str
    type: Literal["text", "count", "size", "real", "rate"]
    titles: str
    """What the tools call it, separated by bars."""


@dataclass(frozen=True)
class TableRow:
    """The known values of a row, by figure. ``titles`` is empty for a table without a header."""

    line: int
    values: dict[str, Cell]
    titles: tuple[str, ...]
    caption: str | None
    width: int


def _key(title: str) -> str:
    return re.sub(r"[\W_]", "", title.lower())


_COLUMNS = {
    _key(title): column
    for column in read_table(Path(__file__).with_name("table_columns.csv"), TableColumn)
    for title in column.titles.split("|")
}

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
_MAX_LINE = 4000
_MISSING = {"", "n/a", "na", "#n/a", "-", "--", "\u2013", "\u2014", "nan", "null", "none", "<na>", "1.#j", "1.#inf"}
_NOT_AVAILABLE = (-1, 2**32 - 1)
_LARGEST = 2**53  # CodeXL's "not available" is 2**64 - 1, which a spreadsheet rounds
_NUMBER = re.compile(r"([-+]?[\d.,][\d.,' ]{0,30}?(?:e[-+]?\d{1,2})?) ?(?:([kmg]) ?[a-z]+[\\/]s(?:ec)?)?", re.I | re.A)
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,' ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")
_PER_MILLION = {"k": 1e-3, "m": 1.0, "g": 1e3}
# Without its colon, a word above a table is just a title.
_CAPTION = re.compile(r"""[,;\t"']*([A-Za-z_][\w.$]*(?: \d+)?(?: \[.*\])?) ?:"?(?:$|[,;\t])""")
# What belongs to one cell although it has spaces in it.
_WORD = re.compile(
    r"\S+ [KMG] \w+[\\/]Sec|ALU Ops|(?:Global|Texture) (?:Fetch|Write)|Est Cycles\S*|Scratch Reg\b|Code Length|\S+"
)


def read_rows(text: str) -> Iterator[TableRow]:
    """The rows of every table. Lines that belong to no table, such as titles and totals, are passed over."""
    header: list[str] = []
    separator, caption, pending = ",", None, None
    for number, raw in enumerate(unicodedata.normalize("NFKC", text).split("\n"), 1):
        line = raw.strip(" ")
        if len(line) > _MAX_LINE or not line.strip(',;\t|"-=: '):
            continue
        if found := _header(line):
            (separator, header), caption, pending = found, pending, None
            continue
        cells = _cells(line, separator, header)
        bare = None if len(cells) == len(header) else _headerless(line)
        if bare or (header and _is_data(cells, header)):
            caption, pending = pending or caption, None
            cells, titles = bare or (cells, header)
            yield TableRow(number, _values(cells, titles, number), () if bare else tuple(header), caption, len(titles))
        elif title := _CAPTION.match(line):
            pending = title[1]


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
    if not any(word in line.lower() for word in ("gpr", "scratch", "alu", "cycles", "lds")):
        return None
    splits = {separator: _split(line, separator) for separator in _SEPARATORS}
    scores = {separator: len({_key(cell) for cell in cells} & _COLUMNS.keys()) for separator, cells in splits.items()}
    best = max(scores, key=scores.__getitem__)
    titles = [cell for cell in splits[best] if cell]
    # Prose can mention a few titles too, but a header is mostly titles.
    share = 0.6 if best == " " else 0.3
    if scores[best] < max(_MIN_TITLES, share * len(titles)) or any(map(_NUMBER.fullmatch, titles)):
        return None
    return best, splits[best]


def _cells(line: str, separator: str, header: Sequence[str]) -> list[str]:
    cells = _split(line, separator)
    if separator == "  " and len(cells) != len(header):
        separator, cells = " ", _split(line, " ")
    columns = [_COLUMNS.get(_key(title)) for title in header]
    at = next((index for index, column in enumerate(columns) if column and column.figure == "device"), None)
    if separator == " " and at is not None and (extra := len(cells) - len(header)) > 0:
        cells[at : at + extra + 1] = [" ".join(cells[at : at + extra + 1])]  # a card's name has spaces
    return cells


def _is_data(cells: Sequence[str], header: Sequence[str]) -> bool:
    """Whether a line under a header is a row, if perhaps a damaged one, rather than a remark."""
    pairs = [(_COLUMNS.get(_key(title)), cell) for title, cell in zip(header, cells, strict=False)]
    if any(
        column and column.figure == "device" and _key(cell) in ("total", "sum", "average") for column, cell in pairs
    ):
        return False
    numeric = [cell for column, cell in pairs if column and column.type != "text" and cell]
    readable = sum(cell.lower() in _MISSING or bool(_NUMBER.fullmatch(cell)) for cell in numeric)
    if len(cells) == len(header):
        return readable > min(1, len(numeric) / 2)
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
            kinds = ["?" if cell.lower() in _MISSING else "tn"[bool(_NUMBER.fullmatch(cell))] for cell in fitted]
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
        advice = "Quote decimal commas, or separate by semicolons" if len(cells) > titled else "Complete or delete it"
        raise ArgumentError(f"Line {line} has {len(cells)} cells, and its header has {titled}. {advice}.")
    values: dict[str, Cell] = {}
    plain_first = sorted(zip(header, cells, strict=False), key=lambda pair: "(" in pair[0])
    for title, cell in plain_first:
        column = _COLUMNS.get(_key(title))
        if column and cell.lower() not in _MISSING and (value := _value(cell, column, title, line)) is not None:
            values.setdefault(column.figure, value)
    return values


def _value(cell: str, column: TableColumn, title: str, line: int) -> Cell | None:
    if column.type == "text":
        return " ".join(cell.removeprefix("'").split())
    number = _number(cell, grouped=column.type != "real")
    if number is not None and (number in _NOT_AVAILABLE or number >= _LARGEST):
        return None
    is_whole = column.type in ("count", "size")
    if number is None or number < 0 or (is_whole and not number.is_integer()):
        wanted = "a whole number" if is_whole else "a number"
        raise ArgumentError(f"Line {line} has {cell[:40]!r} under {title}. Put {wanted} or N/A there.")
    if column.type == "size" and not number:
        return None
    return int(number) if is_whole else number


def _number(cell: str, grouped: bool) -> float | None:
    """Counts and rates are printed whole, so in them three digits after a mark are thousands."""
    match = _NUMBER.fullmatch(cell)
    if not match:
        return None
    digits = match[1].strip()
    groups = _GROUPED.fullmatch(digits)
    if groups and (grouped or groups[1] in "' " or sum(map(digits.count, ".,")) > 1):
        digits = digits.replace(groups[1], "")
    try:
        return float(digits.replace(",", ".")) * _PER_MILLION[(match[2] or "m").lower()]
    except ValueError:
        return None
