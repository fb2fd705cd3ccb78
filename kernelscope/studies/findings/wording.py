"""Phrases that several findings share."""

from collections.abc import Iterable

from kernelscope.records.grid import Grid

UNTRIED = "--advise builds what it can, and tells."


def listed(items: Iterable[object]) -> str:
    """Such as "a, b and c"."""
    *others, last = map(str, items)
    return f"{', '.join(others)} and {last}" if others else last


def rounded(count: float) -> str:
    return f"{count:,.0f}" if count >= 10 else f"{count:.2g}"


def group_shape(grid: Grid) -> str:
    """Such as "16x16"."""
    return "x".join(map(str, grid.local_size[: grid.dimensions]))


def shared_gain(line: int | None, lines: Iterable[int]) -> str:
    """A sentence to append, if a gain is also that of other lines."""
    others = sorted(set(lines) - {line})
    if not others:
        return ""
    named = [*others[:5], f"{len(others) - 5} more"] if others[6:] else others
    return f" The gain is for this and line{'s' * (len(others) > 1)} {listed(named)} together."
