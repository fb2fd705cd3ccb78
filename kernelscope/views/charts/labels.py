"""The words and figures in a chart. No font is at hand to measure, so widths are those of a wide one."""

import os
import textwrap
from collections.abc import Sequence

CHARACTER = 7
"""Pixels."""
GUESS = "≈"


def number(value: float) -> str:
    """As the table rounds it, until that grows long."""
    return f"{value:,.0f}" if 100 <= abs(value) < 100_000 else brief(value)


def brief(value: float) -> str:
    """Three digits at most, but for a number of four."""
    for suffix, size, least in (("G", 1e9, 0.9995e9), ("M", 1e6, 0.9995e6), ("k", 1e3, 1e4)):
        if abs(value) >= least:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.0f}" if abs(value) >= 100 else f"{value:.3g}"


def fitted(texts: Sequence[str], pixels: float) -> list[str]:
    """What is too long loses its middle. Texts that would then be alike begin near where they differ."""
    short = _apart(set(texts), max(int(pixels / CHARACTER), 4), 0)
    return [short[text] for text in texts]


def wrapped(text: str, pixels: float) -> list[str]:
    return textwrap.wrap(text, max(int(pixels / CHARACTER), 3), break_on_hyphens=False)


def _apart(texts: set[str], length: int, start: int) -> dict[str, str]:
    alike: dict[str, set[str]] = {}
    for text in texts:
        alike.setdefault(_cut("…" * bool(start) + text[start:], length), set()).add(text)
    short: dict[str, str] = {}
    for cut, group in alike.items():
        later = len(os.path.commonprefix(list(group))) - length // 4 + 1  # noqa: RUF071 (these are no paths)
        short |= _apart(group, length, later) if len(group) > 1 and later > start else dict.fromkeys(group, cut)
    return short


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"
