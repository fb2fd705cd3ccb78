"""A small document that can be shown as HTML and as text."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from markupsafe import Markup

from kernelscope.views.markup import fill

Tone = Literal["", "good", "bad", "warn", "dim"]


@dataclass(frozen=True)
class Cell:
    """``aside`` follows the text, smaller. ``bar`` draws a share of -1 to 1."""

    text: str
    tone: Tone = ""
    aside: str = ""
    hint: str = ""
    is_code: bool = False
    bar: float | None = None

    def __str__(self) -> str:
        return f"{self.text} ({self.aside})" if self.aside else self.text


@dataclass(frozen=True)
class Heading:
    text: str
    badges: Sequence[Cell] = ()


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = ""


@dataclass(frozen=True)
class Items:
    texts: Sequence[str]


@dataclass(frozen=True)
class Table:
    """The first ``words`` columns hold text, and the rest figures. ``links`` has each row's index in ``stats``."""

    titles: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    words: int = 1
    links: Sequence[int] = ()


@dataclass(frozen=True)
class Patch:
    """The lines of a unified diff."""

    lines: Sequence[str]


@dataclass(frozen=True)
class Half:
    """One side of one line of a diff."""

    text: str
    change: str
    line: int | None
    """The source line that it came from."""


@dataclass(frozen=True)
class SideBySide:
    """A line is two halves, or a remark on lines that are left out."""

    titles: tuple[str, str]
    lines: Sequence[tuple[Half | None, Half | None] | str]


@dataclass(frozen=True)
class Fold:
    """Blocks that open on a click. Text has them only if they start open."""

    title: Heading
    blocks: Sequence["Block"]
    is_open: bool = False


Block = Heading | Paragraph | Items | Table | Patch | SideBySide | Fold

MARKS = {"same": " ", "moved": "↕", "rewired": "~", "removed": "-", "added": "+"}
_HALF_WIDTH = 58


def as_html(blocks: Sequence[Block]) -> Markup:
    return fill("blocks.html", blocks=blocks, marks=MARKS) if blocks else Markup()


def as_text(blocks: Sequence[Block]) -> str:
    return "\n".join(line.rstrip() for block in blocks for line in _lines(block)).strip("\n")


def _lines(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield from ("", "  ".join([block.text, *(f"[{badge}]" for badge in block.badges)]))
        case Paragraph():
            yield block.text
        case Items():
            yield from (f"- {text}" for text in block.texts)
        case Table():
            yield from _table_lines(block)
        case Patch():
            yield from block.lines
        case SideBySide():
            yield f"{block.titles[0]:<{_HALF_WIDTH}} | {block.titles[1]}"
            yield from (line if isinstance(line, str) else " | ".join(map(_half, line)) for line in block.lines)
        case Fold(is_open=True):
            yield from _lines(block.title)
            yield from (f"  {line}" for inner in block.blocks for line in _lines(inner))
        case Fold():
            yield from list(_lines(block.title))[1:]


def _table_lines(table: Table) -> Iterator[str]:
    rows = [[str(cell) for cell in row] for row in (table.titles, *table.rows)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = enumerate(zip(row, widths, strict=True))
        yield "  ".join(text.ljust(width) if at < table.words else text.rjust(width) for at, (text, width) in cells)


def _half(half: Half | None) -> str:
    text = f"{MARKS[half.change].replace('↕', '>')} {half.text}" if half else ""
    return f"{text[:_HALF_WIDTH]:<{_HALF_WIDTH}}"
