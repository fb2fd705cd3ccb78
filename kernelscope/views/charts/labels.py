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
    """What is too long loses its middle. Texts that would then be alike lose what they all begin or end with."""
    length = max(int(pixels / CHARACTER), 3)
    head = len(os.path.commonprefix(texts))  # noqa: RUF071 (these are no paths)
    tail = len(os.path.commonprefix([text[head:][::-1] for text in texts]))  # noqa: RUF071
    attempts = (
        [_cut(text, length) for text in texts],
        [_cut(f"…{text[head:]}", length) for text in texts],
        [_cut(f"…{text[head : len(text) - tail]}…", length) for text in texts],
    )
    return max(attempts, key=lambda attempt: len(set(attempt)))


def wrapped(text: str, pixels: float) -> list[str]:
    return textwrap.wrap(text, max(int(pixels / CHARACTER), 3), break_on_hyphens=False)


def _cut(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length // 2]}…{text[len(text) - (length - 1) // 2 :]}"
