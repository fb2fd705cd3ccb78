"""Where kernels, loops and macro definitions lie in OpenCL text. Places are offsets into that text."""

import bisect
import functools
import re
from dataclasses import dataclass

from kernelscope.languages.c.scanning import code_only
from kernelscope.languages.c.wrappers import unwrap

_TOKEN = re.compile(r"[A-Za-z_]\w*|\.?\d[\w.]*|\S")
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_DEFINE = re.compile(r"[ \t]*#[ \t]*define[ \t]+(\w+)")
_UNROLL = re.compile(r"[ \t]*#[ \t]*pragma[ \t]+(unroll|nounroll|clang[ \t]+loop)\b")
_STATEMENTS, _SHARED = {"return", "else", "do"}, {"local", "constant", "global"}
_CLOSERS = {"(": ")", "{": "}", "[": "]"}


@dataclass(frozen=True)
class Token:
    text: str
    start: int

    @property
    def stop(self) -> int:
        return self.start + len(self.text)


@dataclass(frozen=True)
class Kernel:
    """``start`` is where its declaration starts, and ``required_size`` spans that attribute's arguments."""

    start: int
    required_size: tuple[int, int] | None
    body: tuple[Token, ...]


@dataclass(frozen=True)
class Loop:
    """A loop statement from ``start`` to ``stop``. ``pragma`` spans the unrolling directive before it."""

    start: int
    body: int
    stop: int
    pragma: tuple[int, int] | None


class Outline:
    """The tokens of a text, without its comments, literals and directives."""

    def __init__(self, text: str, first_line: int) -> None:
        self.text, self._first_line = text, first_line
        self._code = code_only(text)
        self._directives = [found.span() for found in _DIRECTIVE.finditer(self._code)]
        self._line_starts = [0, *(found.end() for found in re.finditer("\n", text))]
        self._tokens = _tokens(_DIRECTIVE.sub(lambda found: " " * len(found[0]), self._code))
        self._closers = _match_brackets(self._tokens)

    def line_of(self, offset: int) -> int:
        return bisect.bisect(self._line_starts, offset) - 1 + self._first_line

    def offset_of(self, line: int, column: int) -> int | None:
        """The offset of a place that a compiler names. It counts columns in bytes, from 1."""
        index = line - self._first_line
        if not 0 <= index < len(self._line_starts):
            return None
        start, before = self._line_starts[index], max(column - 1, 0)
        return start + len(self.text[start : start + before].encode()[:before].decode(errors="ignore"))

    def word_at(self, offset: int) -> Token | None:
        found = _TOKEN.match(self._code, offset)
        return Token(found[0], offset) if found else None

    def arguments_after(self, word: Token) -> list[Token]:
        """The tokens between the brackets that follow a word."""
        index = bisect.bisect(self._tokens, word.start, key=lambda token: token.start)
        return self._tokens[index + 1 : self._closers[index]] if self._text(index) == "(" else []

    @functools.cached_property
    def macros(self) -> dict[str, list[Token]]:
        """The tokens that follow each ``#define NAME``."""
        bodies: dict[str, list[Token]] = {}
        for start, stop in self._directives:
            if found := _DEFINE.match(self._code, start):
                bodies.setdefault(found[1], []).extend(_tokens(self._code, found.end(), stop))
        return bodies

    def private_array_on(self, line: int) -> Token | None:
        """The name, in its declaration, of a private array that a line indexes."""
        first, last = (bisect.bisect(self._tokens, at, key=lambda t: self.line_of(t.start)) for at in (line - 1, line))
        indexed = {self._text(index) for index in range(first, last) if self._text(index + 1) == "["}
        for index in reversed(range(last)):
            before = [self._text(index - back) for back in (1, 2, 3)]
            is_declared = self._text(index + 1) == "[" and before[0].isidentifier() and before[0] not in _STATEMENTS
            if is_declared and self._text(index) in indexed and not {word.lstrip("_") for word in before} & _SHARED:
                return self._tokens[index]
        return None

    def kernel(self, name: str, line: int | None) -> Kernel | None:
        """The definition of that name nearest to a line; None if a macro or another file makes it."""
        names = [i for i, token in enumerate(self._tokens) if token.text == name and self._text(i + 1) == "("]
        names.sort(key=lambda index: abs(self.line_of(self._tokens[index].start) - (line or 0)))
        return next(filter(None, map(self._kernel_at, names)), None)

    @functools.cached_property
    def loops(self) -> list[Loop]:
        loops, tails = [], set()
        for index, token in enumerate(self._tokens):
            if token.text in ("for", "while", "do") and index not in tails:
                if token.text == "do":
                    tails.add(self._statement_end(index + 1) + 1)
                last = self._tokens[min(self._statement_end(index), len(self._tokens) - 1)]
                after = self._tokens[index - 1].stop if index else 0
                between = (span for span in self._directives if after <= span[0] < token.start)
                pragma = next((span for span in between if _UNROLL.match(self._code, span[0])), None)
                header = self._tokens[min(self._closers.get(index + 1, index), len(self._tokens) - 1)]
                loops.append(Loop(token.start, (token if token.text == "do" else header).stop, last.stop, pragma))
        return loops

    def _kernel_at(self, name: int) -> Kernel | None:
        first, brace = name, self._closers[name + 1] + 1
        while first and self._text(first - 1) not in ("}", ";", "{"):
            first -= 1
        while self._text(brace).startswith("__attribute"):
            brace = self._closers.get(brace + 1, brace) + 1
        if self._text(brace) != "{":
            return None
        attribute = next((i for i in range(first, brace) if "reqd_work_group_size" in self._text(i)), None)
        size = None
        if attribute is not None and self._closers.get(attribute + 1, brace) < brace:
            size = self._tokens[attribute + 1].stop, self._tokens[self._closers[attribute + 1]].start
        # What precedes the keyword may be in a branch of #if that is not taken.
        start = next((i for i in range(name, first - 1, -1) if self._text(i) in ("kernel", "__kernel")), first)
        return Kernel(self._tokens[start].start, size, tuple(self._tokens[brace + 1 : self._closers[brace]]))

    def _statement_end(self, index: int) -> int:
        """The index of the last token of the statement that starts at ``index``."""
        while self._text(index) in ("for", "while", "switch", "if") and self._text(index + 1) == "(":
            is_if, index = self._text(index) == "if", self._closers[index + 1] + 1
            if is_if:
                if self._text((end := self._statement_end(index)) + 1) != "else":
                    return end
                index = end + 2
        if self._text(index) == "{":
            return self._closers[index]
        if self._text(index) == "do":
            index = self._statement_end(index + 1) + 1
        while self._text(index) not in (";", ""):
            index = self._closers.get(index, index) + 1
        return index

    def _text(self, index: int) -> str:
        return self._tokens[index].text if 0 <= index < len(self._tokens) else ""


@functools.lru_cache(maxsize=4)
def outline_of(text: str, first_line: int) -> Outline:
    """Of the OpenCL in a text, which may be a host program's string."""
    return Outline(unwrap(text).text, first_line)


def words_of(text: str) -> list[Token]:
    return _tokens(text)


def _tokens(code: str, start: int = 0, stop: int | None = None) -> list[Token]:
    return [Token(found[0], found.start()) for found in _TOKEN.finditer(code, start, stop or len(code))]


def _match_brackets(tokens: list[Token]) -> dict[int, int]:
    """The index of each opening bracket's partner; the end of the text for one that has none."""
    closers: dict[int, int] = {}
    open_: dict[str, list[int]] = {closer: [] for closer in _CLOSERS.values()}
    for index, token in enumerate(tokens):
        if token.text in _CLOSERS:
            open_[_CLOSERS[token.text]].append(index)
            closers[index] = len(tokens)
        elif open_.get(token.text):
            closers[open_[token.text].pop()] = index
    return closers
