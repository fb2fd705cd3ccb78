"""Take OpenCL text out of the string that a C or C++ host program keeps it in. Every line keeps its number."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kernelscope.languages.c.scanning import COMMENT, STRING, blank, code_only, without_comments

_LITERAL = re.compile(
    rf'{COMMENT}|\b(?:u8)?R"(?P<mark>[^\s()\\"]{{0,16}})\((?P<raw>.*?)\)(?P=mark)"|(?P<plain>{STRING})|\'(?:\\.|[^\'\n])\'',
    re.DOTALL,
)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:\\\n|[^\n])*", re.MULTILINE)
_KERNEL = re.compile(r"\b(?:__)?kernel\s+(?:void|__attribute)")
_FUNCTION = re.compile(r"\)[\s\\]*\{.*;", re.DOTALL)
_ESCAPE = re.compile(r"\\(.)", re.DOTALL)
_ESCAPED = {"n": "\n", "t": "\t", "r": "", "0": "", "\n": "\0"}
# Only at the start of a line or after `=`, so that a macro call in an expression is not mistaken for one.
_STRINGIFY = re.compile(
    r"(?:^[ \t]*|=\s*)(\w*(?:STRINGI[FZ]|TO_?STR|XSTR)\w*|\w*(?:KERNEL|SOURCE|CODE)\w*|STR)\s*\(", re.M
)
_STRINGIFIER = re.compile(r"^[ \t]*#[ \t]*define[ \t]+(\w+)\([^)]*\)[ \t]*#", re.MULTILINE)
_LINE_BREAK = re.compile(r"\\n")
_BRACKET = re.compile(r"[()]")


@dataclass(frozen=True)
class Unwrapped:
    """OpenCL text, and what it was wrapped in, if anything."""

    text: str
    wrapper: str | None = None


def unwrap(text: str) -> Unwrapped:
    if '"' in text and (found := _from_literals(text)):
        return found
    return _from_macro(text) or Unwrapped(text)


def _from_literals(text: str) -> Unwrapped | None:
    literals = [found for found in _LITERAL.finditer(text) if found["raw"] is not None or found["plain"]]
    if raw := [found for found in literals if found["raw"] is not None]:
        return Unwrapped(_keep(text, [found.span("raw") for found in raw]), "a C++ raw string")
    outside = code_only(text.replace("\\\n", ""))
    if _KERNEL.search(outside):
        return None
    directives = [found.span() for found in _DIRECTIVE.finditer(without_comments(text)) if "define" not in found[0]]
    literals = [found for found in literals if not any(start <= found.start() < end for start, end in directives)]
    inner = _join_literals(text, literals)
    # A header of helpers has no kernel, but then its braces are all inside the quotes.
    is_code = _KERNEL.search(inner) or (_FUNCTION.search(inner) and not set("{(") & set(outside))
    return Unwrapped(inner, "C string literals") if is_code else None


def _join_literals(text: str, literals: list[re.Match[str]]) -> str:
    """Join as C does. Where the string's lines are not the file's, ``#line`` or a backslash squares them."""
    pieces: list[str] = []
    at, line, is_open = 0, 1, False
    for literal in literals:
        gap = text.count("\n", at, literal.start())
        content = _ESCAPE.sub(lambda found: _ESCAPED.get(found[1], found[1]), literal[0][1:-1])
        for index, part in enumerate(content.split("\0")):  # a backslash at a line's end continues the literal
            breaks = 1 if index else gap
            line += breaks
            pieces.append(("\\\n" if is_open else "\n") * breaks)
            if not breaks and at and not is_open and part:
                part = f"\n{part}"
            if part:
                is_open = not part.endswith("\n")
                pieces.append(part.removesuffix("\n").replace("\n", f"\n#line {line}\n"))
        at = literal.end()
    return "".join(pieces) + "\n"


def _from_macro(text: str) -> Unwrapped | None:
    """``STRINGIFY( ... )``, in which a written ``\\n`` stands for a line break."""
    if not _STRINGIFY.search(text) and not _STRINGIFIER.search(text):
        return None
    code = code_only(text)
    defined = {found.group(1) for found in re.finditer(r"#[ \t]*define[ \t]+(\w+)", code)}
    own = set(_STRINGIFIER.findall(code))
    starts = [found.end() for found in _STRINGIFY.finditer(code) if found[1] not in defined]
    starts += [found.end() for name in own for found in re.finditer(rf"(?:^[ \t]*|=\s*){name}\s*\(", code, re.M)]
    spans = [span for span in _arguments(code, sorted(starts)) if "{" in code[slice(*span)]]
    outside = _keep(code, _gaps(spans, len(code)))
    is_header = "STRINGI" in code and "{" not in outside
    if not spans or _KERNEL.search(outside) or not (_KERNEL.search(code) or is_header):
        return None
    breaks = [found.start() for found in _LINE_BREAK.finditer(code)]
    inner = _keep(_keep(text, _gaps([(at, at + 2) for at in breaks], len(text))), spans)
    return Unwrapped(inner, "a macro that makes a string of it")


def _arguments(code: str, starts: list[int]) -> Iterator[tuple[int, int]]:
    """From each start to the bracket that closes it, leaving out those inside another."""
    end = 0
    for start in starts:
        depth = 1
        for bracket in _BRACKET.finditer(code, start) if start >= end else ():
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                end = bracket.start()
                yield start, end
                break


def _gaps(spans: list[tuple[int, int]], length: int) -> list[tuple[int, int]]:
    edges = [0, *(edge for span in spans for edge in span), length]
    return list(zip(edges[::2], edges[1::2], strict=True))


def _keep(text: str, spans: list[tuple[int, int]]) -> str:
    """The text, blank outside the spans."""
    pieces, at = [], 0
    for start, end in spans:
        pieces += [blank(text[at:start]), text[start:end]]
        at = end
    return "".join(pieces) + blank(text[at:])
