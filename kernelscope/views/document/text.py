"""Blocks as text: styled for a terminal, or plain."""

import itertools
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from rich.text import Text
from tabulate import tabulate

from kernelscope.views.document.blocks import (
    MARKS,
    Abreast,
    Answers,
    Block,
    ByMedium,
    Callout,
    Cell,
    Code,
    Drawing,
    Fold,
    Footnotes,
    Half,
    Heading,
    Items,
    More,
    Paragraph,
    Patch,
    Phrase,
    SideBySide,
    Table,
)

_STYLES = {"": "", "good": "green", "bad": "red", "warn": "bold dark_orange", "note": "yellow", "dim": "dim"}
_HALF_WIDTH, _GAP = 58, 2
_BRIEF_ROWS, _LABEL_WIDTH = 40, 10
_PIPE_WIDTH = 160


def as_text(blocks: Sequence[Block], width: int | None = None) -> Text:
    """A table that is too wide comes in parts, so that no figure is ever cut.

    With no terminal's ``width``, prose is broken only between sentences, so that a phrase can be searched for.
    """
    return _Writer(width or _PIPE_WIDTH, is_brief=False, keeps_sentences=width is None).text(blocks)


def as_brief_text(blocks: Sequence[Block]) -> str:
    """What goes beside the HTML of an output: the start of each table, and nothing in place of a drawing."""
    return _Writer(_PIPE_WIDTH, is_brief=True, keeps_sentences=True).text(blocks).plain


@dataclass(frozen=True)
class _Writer:
    width: int
    is_brief: bool
    keeps_sentences: bool

    def text(self, blocks: Sequence[Block]) -> Text:
        lines: list[Text] = []
        for line in self._all(blocks):
            line.rstrip()
            if line or (lines and lines[-1]):
                lines.append(line)
        return Text("\n").join(lines if not lines or lines[-1] else lines[:-1])

    def _all(self, blocks: Sequence[Block]) -> Iterator[Text]:
        return itertools.chain.from_iterable(map(self._lines, blocks))

    def _lines(self, block: Block) -> Iterator[Text]:
        match block:
            case Heading():
                yield from (Text(), _heading(block))
            case Paragraph():
                text = Text(block.text) if isinstance(block.text, str) else _joined(block.text)
                yield from self._prose(Text.assemble(text, style=_STYLES[block.tone]))
            case Answers():
                for label, phrases in block.lines.items():
                    for place, phrase in enumerate(phrases):
                        yield from self._prose(_joined(phrase), ("" if place else f"{label}:").ljust(_LABEL_WIDTH))
                yield from self._prose(Text(block.basis, "dim"), " " * _LABEL_WIDTH)
            case Items():
                yield from (line for text in block.texts for line in self._prose(Text(text), "- "))
            case Footnotes():
                yield from (line for text in ("", *block.texts) for line in self._prose(Text(text, "dim")))
            case Code():
                yield from map(Text, block.text.split("\n"))
            case Table():
                yield from self._table(block)
            case Callout():
                asides = "; ".join(filter(None, (block.stake.text, block.also)))
                where = f" {block.where}" + (f" ({asides})" if asides else "")
                yield Text.assemble((f"[{block.label}]", _STYLES[block.label.tone]), where)
                yield from (Text(f"{link.line:>8} | {text}", "bold") for link, text in block.lines)
                yield from self._prose(Text(block.message), "    ")
                yield from (line for text in block.others for line in self._prose(Text(text, "dim"), "    "))
            case Patch():
                yield from map(Text, block.lines)
            case SideBySide():
                yield Text(f"{block.titles[0]:<{_HALF_WIDTH}} | {block.titles[1]}")
                yield from (
                    Text(each if isinstance(each, str) else " | ".join(map(_half, each))) for each in block.lines
                )
            case Fold(is_open=True):
                yield from (Text(), _heading(block.title))
                yield from (Text("  ") + line for line in replace(self, width=self.width - 2)._all(block.blocks))
                yield Text()
            case Fold():
                yield _heading(block.title)
            case More() | Abreast():
                yield from self._all(block.blocks)
            case ByMedium():
                yield from self._all(block.text())
            case Drawing():
                yield from self._all(() if self.is_brief else block.instead())

    def _prose(self, text: Text, lead: str = "") -> Iterator[Text]:
        """``lead`` starts the first line, and the others hang below it."""
        # Only the spaces at which a line may end are left as they are.
        plain = text.plain.replace(" ", "\0").replace(".\0", ". ") if self.keeps_sentences else text.plain
        wrapper = textwrap.TextWrapper(max(self.width - len(lead), 20), break_long_words=False, break_on_hyphens=False)
        wrapper.drop_whitespace = wrapper.expand_tabs = False
        ends = itertools.accumulate(map(len, wrapper.wrap(plain)[:-1]))
        starts = [end + (plain[end] == " ") for end in ends]
        for place, line in enumerate(text.divide(starts)):
            yield Text.assemble((" " * len(lead) if place else lead, "bold"), line)

    def _table(self, table: Table) -> Iterator[Text]:
        shown = table.rows[:_BRIEF_ROWS] if self.is_brief else table.rows
        rows = [[str(cell) for cell in row if cell.span == 1] for row in (table.titles, *shown)]
        rows = [row + [""] * (len(table.titles) - len(row)) for row in rows]
        styles = [_STYLES[tone] for tone in table.tones] or [""] * len(shown)
        widths = [max(map(len, column)) + _GAP for column in zip(*rows, strict=True)]
        for part in self._parts(widths, table.words):
            cells = [[" ".join(row[column].split()) for column in part] for row in rows]
            sides = ["left" if table.is_text(column) else "right" for column in part]
            titles, *lines = tabulate(cells, tablefmt="plain", colalign=sides, disable_numparse=True).split("\n")
            yield from (Text(), Text(titles, "bold"), Text("-" * max(map(len, (titles, *lines))), "dim"))
            yield from map(Text, lines, styles)
        if len(shown) < len(table.rows):
            yield Text(f"… and {len(table.rows) - len(shown):,} more rows")
        yield Text()

    def _parts(self, widths: Sequence[int], keys: int) -> list[list[int]]:
        """The columns of each part of a table. All start with the keys."""
        parts = [list(range(keys))]
        for column in range(keys, len(widths)):
            if len(parts[-1]) > keys and sum(widths[each] for each in (*parts[-1], column)) - _GAP > self.width:
                parts.append(list(range(keys)))
            parts[-1].append(column)
        return parts


def _heading(heading: Heading) -> Text:
    badges = [(f"  [{badge}]", _STYLES[badge.tone]) for badge in heading.badges]
    return Text.assemble((heading.text, "bold"), *badges, f"  {heading.remark}")


def _joined(phrase: Phrase) -> Text:
    cells = (part if isinstance(part, Cell) else part[0] for part in phrase)
    return Text.assemble(*((f"`{cell}`" if cell.is_code else str(cell), _STYLES[cell.tone]) for cell in cells))


def _half(half: Half | None) -> str:
    text = f"{MARKS[half.change].replace('↕', '>')} {half.text}" if half else ""
    return f"{text[:_HALF_WIDTH]:<{_HALF_WIDTH}}"
