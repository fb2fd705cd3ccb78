"""Blocks as HTML that is readable with no style sheet and no script, as an untrusted notebook shows it."""

import itertools
from collections.abc import Sequence

from markupsafe import Markup, escape

from kernelscope.views.document.blocks import MARKS, Block, Cell, Table
from kernelscope.views.markup import assets, fill, guarded

# Colours are inline because an untrusted notebook keeps nothing else.
_COLOURS = {"good": "#1a9c6b", "bad": "#e0524d", "warn": "#d9730d", "note": "#a88a12", "dim": "#838992"}
_CLASSES = {"dim": "ks-dim", "warn": "ks-alarm"}  # for the tones that a large table has thousands of
_LONG = 24


def as_html(blocks: Sequence[Block], *, follows_controls: bool = False) -> Markup:
    """One output, with the styles and the script that it needs."""
    return _report(blocks, follows_controls) + assets()


def as_file(sections: Sequence[tuple[str, Sequence[Block]]]) -> str:
    """A whole HTML file of titled sections, which needs no network."""
    return str(fill("document.html", sections=[(name, _report(each)) for name, each in sections], assets=assets()))


def _report(blocks: Sequence[Block], follows_controls: bool = False) -> Markup:
    helpers = {"cells": row_html, "guarded": guarded, "colours": _COLOURS, "marks": MARKS}
    return fill("blocks.html", blocks=blocks, follows_controls=follows_controls, **helpers)


def row_html(table: Table, row: Sequence[Cell], tag: str) -> Markup:
    """One row. A template's macro would take longer over a sweep than all the rest of the page."""
    firsts = set(itertools.accumulate((span for _, span in table.groups or ()), initial=table.words))
    parts = []
    for column, cell in enumerate(row):
        classes = ["ks-first"] * (bool(table.groups) and column in firsts)
        classes += ["ks-text"] * (table.is_text(column) or cell.span > 1)
        by_class = table.groups is not None and cell.tone in _CLASSES and not cell.is_badge
        classes += [_CLASSES[cell.tone]] if by_class else []
        style = f' style="color:{_COLOURS[cell.tone]}"' if cell.tone and not by_class else ""
        if column < table.words and len(cell.text) > _LONG and not (style or cell.is_code):
            classes.append("ks-long")
            style = f' style="--length:{len(cell.text)}"'
        attributes = f' class="{" ".join(classes)}"' if classes else ""
        attributes += f' title="{escape(cell.hint)}"' if cell.hint else ""
        attributes += f' data-value="{cell.value:.3g}"' if cell.value is not None else ""
        attributes += f' colspan="{cell.span}"' if cell.span > 1 else ""
        attributes += ' scope="col"' if tag == "th" else ""
        content = _content(cell, style)
        parts.append(f"<{tag}{attributes}{'' if cell.is_badge else style}>{content}</{tag}>")
    return Markup("".join(parts))


def _content(cell: Cell, colour: str) -> str:
    text = str(escape(cell.text))
    if cell.is_badge:
        text = f'<b class="ks-badge"{colour}>{text}</b>'
    elif cell.is_code:
        text = f"<code>{text}</code>"
    if cell.aside:
        text += f" <small>{escape(cell.aside)}</small>"
    if cell.bar is not None:
        text += f'<span class="ks-amount"><span style="width:{abs(cell.bar):.0%}"></span></span>'
    if cell.meter is not None:
        text = f'<span class="ks-meter"><span style="width:{cell.meter:.0%}"></span></span>{text}'
    return text
