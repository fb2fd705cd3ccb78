"""Edits of a text, or of its tokens."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Generic, TypeVar

from kernelscope.languages.c.tokens import Token

Content = TypeVar("Content", str, tuple[Token, ...])


@dataclass(frozen=True)
class Edit(Generic[Content]):
    """Put ``new`` in place of ``start`` to ``stop``, less the last."""

    start: int
    stop: int
    new: Content


def edited(old: Content, edits: Iterable[Edit[Content]]) -> Content:
    """Make all the edits at once. One that starts within another only adds to what that removes."""
    result, at = old[:0], 0
    for edit in in_order(edits):
        if edit.start >= at:
            result += old[at : edit.start] + edit.new
        at = max(at, edit.stop)
    return result + old[at:]


def in_order(edits: Iterable[Edit[Content]]) -> list[Edit[Content]]:
    """Each once. Of those that start together: the insertions, then the widest, and a deletion before others."""
    return sorted(
        set(edits), key=lambda each: (each.start, each.stop > each.start, -each.stop, bool(each.new), str(each.new))
    )
