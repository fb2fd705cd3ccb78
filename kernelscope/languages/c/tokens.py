"""Split C-like text into tokens, losing nothing."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, cast

from kernelscope.languages.c.scanning import COMMENT, STRING

TokenKind = Literal["space", "comment", "directive", "name", "number", "literal", "symbol"]

_DIRECTIVE = re.compile(rf"#(?:{STRING}|{COMMENT}|\\\n|[^\n])*+", re.DOTALL)
_TOKEN = re.compile(
    rf"(?P<space>(?:\s|\\\n)++)|(?P<comment>{COMMENT})|(?P<name>[^\W\d][\w$]*)"
    r"|(?P<number>\.?\d(?:[eEpP][-+]|[\w.])*+)"
    rf"|(?P<literal>{STRING}|'(?:\\.|[^'\\\n]){{1,8}}')"
    r"|(?P<symbol><<=|>>=|\.\.\.|->|\+\+|--|<<|>>|&&|\|\||##|[-+*/%&|^<>=!]=|.)",
    re.DOTALL,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


@dataclass(frozen=True, slots=True)
class Token:
    kind: TokenKind
    text: str
    line: int = 0
    start: int = 0
    """Its offset in the text."""
    before: str = ""
    """In a list of code alone: what stood between it and the one before."""

    @property
    def stop(self) -> int:
        return self.start + len(self.text)

    @property
    def is_code(self) -> bool:
        return self.kind not in ("space", "comment", "directive")


def tokenize(text: str, first_line: int = 1, directives: bool = True) -> list[Token]:
    """Tokens whose texts add up to ``text``. A preprocessor line is one token, unless ``directives`` is off."""
    tokens: list[Token] = []
    at, line, starts_line = 0, first_line, True
    while match := (directives and starts_line and _DIRECTIVE.match(text, at)) or _TOKEN.match(text, at):
        kind = cast(TokenKind, match.lastgroup or "directive")
        tokens.append(Token(kind, match[0], line, at))
        at, line = match.end(), line + match[0].count("\n")
        starts_line = (starts_line or "\n" in match[0].replace("\\\n", "")) and kind in ("space", "comment")
    return tokens


def code_tokens(text: str, first_line: int = 1) -> list[Token]:
    """The tokens of a piece of text, or of a directive, without spaces and comments."""
    return [token for token in tokenize(text, first_line, directives=False) if token.is_code]


def match_brackets(words: Sequence[str]) -> dict[int, int]:
    """The index of the closing bracket, by that of the opening one. Brackets without a partner are left out."""
    partners: dict[int, int] = {}
    pending: list[int] = []
    for index, word in enumerate(words):
        if word in _CLOSERS:
            pending.append(index)
        elif pending and word == _CLOSERS[words[pending[-1]]]:
            partners[pending.pop()] = index
    return partners
