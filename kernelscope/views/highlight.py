"""Colour OpenCL source."""

import functools
import html

from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, _TokenType, is_token_subtype

_MAX_COLOURED = 100_000  # characters; lexing more would hold up the cell
_MAX_LINES, _MAX_LINE_LENGTH = 50_000, 1_000

_QUALIFIERS = ("kernel", "global", "local", "constant", "private", "read_only", "write_only", "read_write")
_KEYWORDS = {"__attribute__", *_QUALIFIERS, *(f"__{word}" for word in _QUALIFIERS)}
_SCALARS = ("char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double")
_TYPES = {f"{scalar}{width}" for scalar in _SCALARS for width in ("", 2, 3, 4, 8, 16)}
_TYPES |= {"image1d_t", "image2d_t", "image3d_t", "sampler_t", "event_t"}
_CLASSES = (
    (Comment.Preproc, "macro"),
    (Comment.PreprocFile, "string"),
    (Comment, "comment"),
    (Keyword.Type, "type"),
    (Keyword, "keyword"),
    (Name.Function, "function"),
    (Number, "number"),
    (String, "string"),
)


@functools.lru_cache(maxsize=32)
def highlight_source(text: str) -> tuple[str, ...]:
    """The HTML of each line."""
    text = "\n".join(line[:_MAX_LINE_LENGTH] for line in text.rstrip("\n").split("\n")[:_MAX_LINES]).expandtabs(4)
    if len(text) > _MAX_COLOURED:
        return tuple(html.escape(text).split("\n"))
    lines = [""]
    for token, value in get_lexer_by_name("c", stripnl=False).get_tokens(text):
        style = _style(token, value)
        for place, part in enumerate(html.escape(value).split("\n")):
            if place:
                lines.append("")
            lines[-1] += f'<span class="ks-{style}">{part}</span>' if style and part else part
    return tuple(lines[: text.count("\n") + 1])


def _style(token: _TokenType, value: str) -> str | None:
    if is_token_subtype(token, Name) and (value in _KEYWORDS or value in _TYPES):
        return "keyword" if value in _KEYWORDS else "type"
    return next((name for family, name in _CLASSES if is_token_subtype(token, family)), None)
