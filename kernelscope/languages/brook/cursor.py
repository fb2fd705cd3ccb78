"""Read tokens one by one, so that the line breaks, comments and directives between them all reach the output."""

from collections.abc import Sequence

from kernelscope.languages.c.tokens import Token


class RefusalError(Exception):
    """Brook+ that is wrong, or that the translator does not cover."""

    def __init__(self, line: int, reason: str) -> None:
        super().__init__(line, reason)
        self.line = line
        self.reason = reason


class Cursor:
    """Each word is either taken, which returns its text, or dropped. Its line breaks are kept either way."""

    def __init__(self, words: Sequence[Token]) -> None:
        self._words = words
        self._at = 0
        self._held = ""
        self._gap_taken = False

    @property
    def word(self) -> Token:
        return self.ahead(0)

    @property
    def done(self) -> bool:
        return self._at >= len(self._words)

    def ahead(self, distance: int) -> Token:
        if self._at + distance < len(self._words):
            return self._words[self._at + distance]
        return Token("space", "", self._words[-1].line if self._words else 1)

    def sees(self, *texts: str) -> bool:
        return self.word.text in texts

    def gap(self) -> str:
        """What precedes the next word. It is handed out once."""
        own = "" if self._gap_taken else self.word.before
        held, self._held, self._gap_taken = self._held, "", True
        return held + own

    def take(self, expected: str | None = None, spelled: str | None = None) -> str:
        """The next word with its gap, or ``spelled`` in the word's place."""
        if self.done or expected not in (None, self.word.text):
            raise self.unexpected(repr(expected) if expected else "more")
        text = self.gap() + (self.word.text if spelled is None else spelled)
        self._at, self._gap_taken = self._at + 1, False
        return text

    def drop(self, expected: str | None = None) -> str:
        """Pass over the next word, and return it bare."""
        text, gap = self.word.text, self.take(expected, spelled="")
        self._held = gap if "\n" in gap else ""
        return text

    def name(self) -> str:
        if self.word.kind != "name":
            raise self.unexpected("a name")
        return self.word.text

    def unexpected(self, wanted: str) -> RefusalError:
        found = "the end of the kernel" if self.done else repr(self.word.text[:40])
        return self.refusal(f"expected {wanted}, found {found}")

    def refusal(self, reason: str) -> RefusalError:
        return RefusalError(self.word.line, reason)
