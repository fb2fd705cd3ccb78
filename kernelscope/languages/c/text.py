"""Find lines, tokens and macros in OpenCL text, by the offsets of an outline and the columns of a compiler."""

import bisect
import functools
import re
from dataclasses import replace

from kernelscope.languages.c.tokens import Token, code_tokens, tokenize
from kernelscope.languages.c.tolerant import TolerantOutline
from kernelscope.languages.c.wrappers import unwrap
from kernelscope.records.source import Source

_UNROLLING = (["pragma", "unroll"], ["pragma", "nounroll"], ["pragma", "clang", "loop"])


class SourceText:
    """It is split into tokens only when they are asked for."""

    def __init__(self, text: str, first_line: int) -> None:
        self.text, self._first_line = text, first_line
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]

    def line_of(self, offset: int) -> int:
        return bisect.bisect(self._line_starts, offset) - 1 + self._first_line

    def offset_of(self, line: int, column: int) -> int | None:
        """The offset of a source location. A compiler counts columns in bytes, from 1."""
        index = line - self._first_line
        if not 0 <= index < len(self._line_starts):
            return None
        start, before = self._line_starts[index], max(column - 1, 0)
        return start + len(self.text[start : start + before].encode()[:before].decode(errors="ignore"))

    @functools.cached_property
    def code(self) -> TolerantOutline:
        """The tokens that are no comments or directives."""
        return TolerantOutline([token for token in self._tokens if token.is_code])

    def token_at(self, offset: int) -> Token | None:
        found = self.tokens_in(offset, offset + 1)
        return found[0] if found else None

    def tokens_in(self, start: int, stop: int) -> list[Token]:
        """Those that start in a span."""
        return list(self.code.words[self.index_at(start) : self.index_at(stop)])

    def brackets_after(self, offset: int) -> tuple[int, int] | None:
        """The span inside the round brackets that follow the token at an offset."""
        code, opening = self.code, self.index_at(offset + 1)
        if code.text(opening) != "(" or opening not in code.partners:
            return None
        return code.words[opening].stop, code.words[code.partners[opening]].start

    def arguments_after(self, token: Token) -> list[Token]:
        span = self.brackets_after(token.start)
        return self.tokens_in(*span) if span else []

    @functools.cached_property
    def macros(self) -> dict[str, list[Token]]:
        """The tokens that follow each ``#define NAME``."""
        bodies: dict[str, list[Token]] = {}
        for directive in self._directives:
            words = _words_of(directive)
            if words[1:] and words[0].text == "define":
                bodies.setdefault(words[1].text, []).extend(words[2:])
        return bodies

    def pragma_before(self, offset: int) -> tuple[int, int] | None:
        """The span of the unrolling directive between the statement at an offset and the code before it."""
        index = self.index_at(offset)
        after = self.code.words[index - 1].stop if index else 0
        for directive in (each for each in self._directives if after <= each.start < offset):
            words = [word.text for word in _words_of(directive)]
            if any(words[: len(start)] == start for start in _UNROLLING):
                return directive.start, directive.stop
        return None

    @functools.cached_property
    def _tokens(self) -> list[Token]:
        return tokenize(self.text, self._first_line)

    @functools.cached_property
    def _directives(self) -> list[Token]:
        return [token for token in self._tokens if token.kind == "directive"]

    def index_at(self, offset: int) -> int:
        """Of the first token of code that starts at the offset or after it."""
        return bisect.bisect_left(self.code.words, offset, key=lambda token: token.start)


def text_of_source(source: Source) -> SourceText:
    """The OpenCL in a source, which may be a host program's string."""
    return _text(source.text, source.first_line)


@functools.lru_cache(maxsize=4)
def _text(text: str, first_line: int) -> SourceText:
    return SourceText(unwrap(text).text, first_line)


def _words_of(directive: Token) -> list[Token]:
    """Those after the ``#``."""
    return [replace(word, start=directive.start + word.start) for word in code_tokens(directive.text)[1:]]
