"""Blocks as GitHub's Markdown, in which anyone's text stays text."""

import re
from collections.abc import Iterator, Sequence

from kernelscope.records.text import inert
from kernelscope.views.document.blocks import Block, Cell, Code, Fold, Footnotes, Heading, Items, More, Paragraph, Table

_MARKUP = re.compile(r"[\\`*_\[\]<>&|~#$!]|^[-+=]|(?<=^\d)[.)]|(?<=^\d\d)[.)]")
# An escape does not keep GitHub from making a mention, a reference, an emoji or a link. A word joiner does.
_LINKING = re.compile(r"@|#(?=\d)|:(?=//|\w+:)|\bwww(?=\.)|\bGH-(?=\d)", re.IGNORECASE)
_JOINER = "\u2060"


def as_markdown(blocks: Sequence[Block]) -> str:
    """For headings, paragraphs, lists, code, tables and folds."""
    return "\n\n".join(part for block in blocks for part in _parts(block)) + "\n"


def _parts(block: Block) -> Iterator[str]:
    match block:
        case Heading():
            yield f"{'##' if block.is_headline else '###'} {_escaped(block.text)}"
        case Paragraph():
            yield _escaped(block.text) if isinstance(block.text, str) else " ".join(map(_inline, block.text))
        case Items() | Footnotes():
            yield "\n".join(f"- {_escaped(text)}" for text in block.texts)
        case Code():
            fence = _fence(block.text, 3)
            yield f"{fence}text\n{inert(block.text)}\n{fence}"
        case Table():
            sides = ["---" if block.is_text(column) else "--:" for column in range(len(block.titles))]
            titles, *rows = ([_inline(cell, in_table=True) for cell in row] for row in (block.titles, *block.rows))
            yield "\n".join(f"| {' | '.join(row)} |" for row in (titles, sides, *rows))
        case Fold():
            yield from _parts(block.title)
            yield from (part for each in block.blocks for part in _parts(each))
        case More():
            yield f"<details><summary>\n\n{_escaped(block.title)}\n\n</summary>"
            yield from (part for each in block.blocks for part in _parts(each))
            yield "</details>"
        case _:
            raise TypeError(f"Markdown has no form for a {type(block).__name__}.")


def _inline(cell: Cell, *, in_table: bool = False) -> str:
    text = _one_line(cell.text)
    if text and cell.is_code:
        fence, gap = _fence(text, 1), " " * ("`" in text)
        # Parsers disagree on whether a backslash before the escape of a bar undoes it.
        code = text.replace("\\|", f"\\{_JOINER}|").replace("|", "\\|") if in_table else text
        text = f"{fence}{gap}{code}{gap}{fence}"
    else:
        text = _escaped(text)
    text = f"**{text}**" if text and cell.tone == "bad" else text
    return f"{text} ({_escaped(cell.aside)})" if cell.aside else text


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", _LINKING.sub(rf"\g<0>{_JOINER}", _one_line(text)))


def _one_line(text: str) -> str:
    return " ".join(inert(text).split())


def _fence(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
