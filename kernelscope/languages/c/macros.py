"""Expand macros in a piece of code, well enough to hold it against another piece. No compiler runs."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from kernelscope.languages.c.tokens import code_tokens, match_brackets, tokenize

_MAX_DEPTH, _MAX_WORDS = 8, 50_000


@dataclass(frozen=True)
class Macro:
    """``parameters`` is None if it takes no brackets."""

    parameters: tuple[str, ...] | None
    body: tuple[str, ...]


def macros_of(text: str, options: Sequence[str]) -> dict[str, Macro]:
    """Those that the text defines in one way only, and over them those of ``-D`` options."""
    given = (word[2:].partition("=") for word in options if word.startswith("-D"))
    return _defined_in(text) | {name: Macro(None, _words(value if equals else "1")) for name, equals, value in given}


def expanded(words: Sequence[str], macros: Mapping[str, Macro], active: frozenset[str] = frozenset()) -> list[str]:
    """What nests too deeply or grows too long is left as it is."""
    if len(active) >= _MAX_DEPTH or macros.keys().isdisjoint(words):
        return list(words)
    partners, result, at = match_brackets(words), list[str](), 0
    while at < len(words):
        name, at = words[at], at + 1
        macro = macros.get(name) if name not in active and len(result) < _MAX_WORDS else None
        if macro and macro.parameters is None:
            result += expanded(macro.body, macros, active | {name})
        elif macro and macro.parameters is not None and at in partners and words[at] == "(":
            values = dict(zip(macro.parameters, _arguments(words, at, partners), strict=False))
            result += expanded([x for word in macro.body for x in values.get(word, [word])], macros, active | {name})
            at = partners[at] + 1
        else:
            result.append(name)
    return result


def _arguments(words: Sequence[str], opening: int, partners: Mapping[int, int]) -> list[Sequence[str]]:
    arguments, start, at = [], opening + 1, opening + 1
    while at < partners[opening]:
        if words[at] == ",":
            arguments.append(words[start:at])
            start = at + 1
        at = partners.get(at, at) + 1
    return [*arguments, words[start:at]]


@functools.lru_cache(maxsize=8)
def _defined_in(text: str) -> dict[str, Macro]:
    found: dict[str, set[Macro]] = {}
    for directive in (token for token in tokenize(text) if token.kind == "directive"):
        tokens = code_tokens(directive.text)[1:]
        words = [token.text for token in tokens]
        if len(words) < 2 or words[0] != "define":
            continue
        if words[2:3] == ["("] and tokens[2].start == tokens[1].stop and ")" in words:
            closing = words.index(")")
            macro = Macro(tuple(words[3:closing:2]), tuple(words[closing + 1 :]))
        else:
            macro = Macro(None, tuple(words[2:]))
        found.setdefault(words[1], set()).add(macro)
    return {name: each.pop() for name, each in found.items() if len(each) == 1}


def _words(text: str) -> tuple[str, ...]:
    return tuple(token.text for token in code_tokens(text))
