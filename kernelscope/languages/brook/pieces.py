"""Tell the kernels of a Brook+ file, and the declarations and macros that they use, from its host code."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from kernelscope.languages.brook.cursor import RefusalError
from kernelscope.languages.c.tokens import Token, code_tokens
from kernelscope.languages.c.tolerant import TolerantOutline

_MAX_HEADER_WORDS = 7
_MAX_DECLARATION_STEPS = 200
_BEFORE_KEYWORD = ("void", "static", "inline")


@dataclass(frozen=True)
class Piece:
    """Tokens ``start`` to ``stop``, less the last, and the names that they define."""

    role: Literal["kernel", "declaration", "directive"]
    start: int
    stop: int
    names: frozenset[str] = frozenset()


@dataclass(frozen=True)
class Pieces:
    """``pieces`` are in order. A directive within a kernel is a piece too."""

    pieces: tuple[Piece, ...]
    host_functions: frozenset[str]


def find_pieces(tokens: Sequence[Token]) -> Pieces:
    indices = [index for index, token in enumerate(tokens) if token.is_code]
    outline = TolerantOutline([tokens[index] for index in indices])
    pieces, host_functions = list(_directives(tokens)), set()
    words, partners = outline.texts, outline.partners
    at = host_until = 0
    while at < len(words):
        found = _kernel(outline, at) or (at >= host_until and _declaration(outline, at))
        if found:
            pieces.append(Piece(found.role, indices[found.start], indices[found.stop - 1] + 1, found.names))
            at = found.stop
            continue
        close = partners.get(at + 1, at) if words[at + 1 : at + 2] == ["("] else None
        if close and at >= host_until:
            host_until = close
            if words[close + 1 : close + 2] == ["{"]:
                host_functions.add(words[at])
                host_until = partners.get(close + 1, close)
        at += 1
    return Pieces(tuple(sorted(_needed(pieces, tokens), key=lambda piece: piece.start)), frozenset(host_functions))


def _directives(tokens: Sequence[Token]) -> Iterator[Piece]:
    """Those that can matter to a kernel. Included files are the host's: Brook+'s compiler never read them."""
    for index, token in enumerate(tokens):
        if token.kind == "directive":
            words = [word.text for word in code_tokens(token.text[1:])] + ["", ""]
            if words[0] in ("define", "undef"):
                yield Piece("directive", index, index + 1, frozenset(words[1:2]))
            elif words[0].startswith(("if", "el", "endif", "error")) or words[:2] == ["pragma", "unroll"]:
                yield Piece("directive", index, index + 1)


def _kernel(outline: TolerantOutline, start: int) -> Piece | None:
    words, partners = outline.texts, outline.partners
    at = partners.get(start + 1, start) + 1 if words[start : start + 2] == ["Attribute", "["] else start
    if at >= len(words) or words[at] not in ("kernel", "reduce", *_BEFORE_KEYWORD):
        return None
    names = range(at, min(at + _MAX_HEADER_WORDS, len(words)))
    opening = next((index for index in names if not outline.is_name(index)), None)
    if opening is None or words[opening] != "(" or not {"kernel", "reduce"} & set(words[at : opening - 1]):
        return None
    close = partners.get(opening)
    if close is not None and words[close + 1 : close + 2] == [";"]:
        return Piece("kernel", start, close + 2)
    if close is None or words[close + 1 : close + 2] != ["{"] or close + 1 not in partners:
        raise RefusalError(
            outline.words[at].line, f"the brackets of {words[opening - 1]} do not match, or it has no body"
        )
    return Piece("kernel", start, partners[close + 1] + 1)


def _declaration(outline: TolerantOutline, start: int) -> Piece | None:
    """A type or a constant at file scope."""
    words, partners = outline.texts, outline.partners
    if words[start] not in ("typedef", "struct", "enum", "const"):
        return None
    at, has_value = start + 1, False
    names: set[str] = set()
    for _ in range(_MAX_DECLARATION_STEPS):
        if at >= len(words) or (words[at] in ("*", "<", "(") and not has_value):
            return None  # a pointer, a stream or a function
        if words[at] == ";":
            return Piece("declaration", start, at + 1, frozenset(names - {"struct", "enum"}))
        has_value = has_value or words[at] == "="
        if outline.is_name(at) and words[at + 1 : at + 2] in ([";"], [","], ["="], ["["], ["{"]):
            names.add(words[at])
        if words[at] == "{" and "enum" in words[start : start + 2]:
            names.update(word.text for word in outline.words[at : partners.get(at, at)] if word.kind == "name")
        at = partners.get(at, at) + 1
    return None


def _needed(pieces: Sequence[Piece], tokens: Sequence[Token]) -> set[Piece]:
    """The kernels and conditions, and all that they mention, directly or not."""
    by_name: dict[str, list[Piece]] = {}
    for piece in pieces:
        for name in piece.names:
            by_name.setdefault(name, []).append(piece)
    pending = [piece for piece in pieces if not piece.names and piece.role != "declaration"]
    needed = set(pending)
    while pending:
        piece = pending.pop()
        own = tokens[piece.start : piece.stop]
        for token in code_tokens(own[0].text) if piece.role == "directive" else own:
            for other in by_name.pop(token.text, ()):
                if other not in needed:
                    needed.add(other)
                    pending.append(other)
    return needed
