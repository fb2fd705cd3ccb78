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


@dataclass(frozen=True)
class EditHistory:
    """The rounds of edits that a text has been through. Calling it leads from an offset now to the one at first."""

    rounds: tuple[tuple[Edit[str], ...], ...] = ()

    def after(self, edits: Iterable[Edit[str]]) -> "EditHistory":
        return EditHistory((*self.rounds, tuple(in_order(edits))))

    def __call__(self, offset: int) -> int:
        for edits in reversed(self.rounds):
            for edit in edits:  # undone from the left, each finds the offset in terms of its own
                if offset >= edit.start:
                    offset = max(offset - len(edit.new) + edit.stop - edit.start, edit.start)
        return max(offset, 0)
