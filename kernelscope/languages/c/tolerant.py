"""A source as words and statements. Brackets are all the grammar that is used, so broken code has an outline too."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from kernelscope.languages.c.tokens import Token, match_brackets, tokenize

_MAX_DEPTH = 40
_INDENT = "    "


@dataclass(frozen=True)
class Statement:
    """A statement, declaration, function or directive. ``depth`` is 0 at file scope."""

    span: range
    depth: int


def words_of(text: str) -> tuple[Token, ...]:
    """The code and the directives of a text, without its comments. A space stands for all that was between them."""
    words, gap = [], ""
    for token in tokenize(text):
        if token.kind == "directive":
            parts = tokenize(token.text.replace("\\\n", ""), directives=False)
            words.append(replace(token, text="".join(part.text if part.is_code else " " for part in parts).strip()))
        elif token.is_code:
            words.append(Token(token.kind, token.text, token.line, token.start, gap))
        gap = "" if token.is_code else " "
    return tuple(words)


def text_of(words: Sequence[Token]) -> str:
    """A statement on each line, indented."""
    lines, line = [], ""
    depth = brackets = 0
    blocks: list[bool] = []
    for index, word in enumerate(words):
        before = words[index - 1] if index else None
        after = words[index + 1].text if index + 1 < len(words) else ""
        is_block = word.text == "{" and not brackets and all(blocks) and (not before or before.text != "=")
        closes = word.text == "}" and bool(blocks) and blocks.pop()
        if word.text == "{":
            blocks.append(is_block)
        brackets = max(0, brackets + (word.text == "(") - (word.text == ")"))
        if line and (word.kind == "directive" or (closes and before and before.text != "{")):
            lines.append(line)
            line = ""
        depth -= closes
        if not line:
            line = "" if word.kind == "directive" else _INDENT * depth
        elif before and (word.before or is_block or _would_merge(before, word)):
            line += " "
        line += word.text
        depth += is_block
        goes_on = after in (";", "else") or (after == "}" and is_block) or _names_a_type(words, index)
        if word.kind == "directive" or (word.text == ";" and not brackets) or ((is_block or closes) and not goes_on):
            lines.append(line)
            line = ""
    return "".join(f"{each}\n" for each in [*lines, line] if each)


def _would_merge(first: Token, second: Token) -> bool:
    return len(tokenize(first.text + second.text, directives=False)) < 2


def _names_a_type(words: Sequence[Token], index: int) -> bool:
    """Whether a closing brace is followed by a name and a semicolon, as that of a typedef is."""
    following = words[index + 1 : index + 3]
    is_name = len(following) == 2 and following[0].kind == "name" and following[1].text == ";"
    return words[index].text == "}" and is_name and following[0].text not in ("break", "continue", "return")


class TolerantOutline:
    """Words, with the brackets and statements that they form."""

    def __init__(self, words: Sequence[Token]) -> None:
        self.words = words
        self.texts = [word.text for word in words]
        self.partners = match_brackets(self.texts)

    def text(self, index: int) -> str:
        return self.texts[index] if 0 <= index < len(self.texts) else ""

    def is_name(self, index: int) -> bool:
        return 0 <= index < len(self.words) and self.words[index].kind == "name"

    def level(self, span: range) -> Iterator[int]:
        """The words of a span that are in no bracket of it. An opening bracket stands for all that it encloses."""
        at = span.start
        while at < span.stop:
            yield at
            at = self.partners.get(at, at) + 1

    def items(self, opening: int) -> list[range]:
        """What the commas in a pair of brackets separate."""
        inside = range(opening + 1, self.partners[opening])
        edges = [opening, *(at for at in self.level(inside) if self.texts[at] == ","), inside.stop]
        return [range(start + 1, stop) for start, stop in itertools.pairwise(edges) if stop > start + 1]

    @cached_property
    def places(self) -> dict[str, list[int]]:
        """Where each name stands, other than as a member."""
        places: dict[str, list[int]] = {}
        for index, text in enumerate(self.texts):
            if self.is_name(index) and self.text(index - 1) not in (".", "->"):
                places.setdefault(text, []).append(index)
        return places

    @cached_property
    def statements(self) -> list[Statement]:
        """Outer ones come before those inside them."""
        return list(self._statements(range(len(self.words)), 0))

    def _statements(self, span: range, depth: int) -> Iterator[Statement]:
        start = span.start
        bodies: list[range] = []
        for at in self.level(span):
            stop = self.partners.get(at, at) + 1
            is_body = self.texts[at] == "{" and at in self.partners and self.text(at - 1) != "="
            if is_body:
                bodies.append(range(at + 1, stop - 1))
            is_type = not {"typedef", "struct", "union", "enum"}.isdisjoint(self.texts[start : start + 1])
            ends_block = is_body and self.text(at - 1) != "do" and not (is_type and self.text(at - 1) != ")")
            is_alone = self.words[at].kind == "directive" and at == start
            if ((ends_block or self.texts[at] == ";") and self.text(stop) != "else") or is_alone or stop >= span.stop:
                yield Statement(range(start, stop), depth)
                for body in bodies if depth < _MAX_DEPTH else ():
                    yield from self._statements(body, depth + 1)
                start, bodies = stop, []
