"""Tell Brook+ from OpenCL C, for a hint where the one was given as the other."""

from kernelscope.languages.c.tokens import code_tokens
from kernelscope.records.source import Source

_OF_OPENCL = {"global", "__global", "__kernel", "get_global_id"}
_DIRECTIONS = ("out", "reduce")


def brook_hint(source: Source) -> str:
    """For a source that does not build. Empty unless it seems to be in the other language."""
    is_mistaken = source.language == "opencl" and is_brook(source.text)
    return ' It looks like Brook+: add --language brook, or in Python language="brook".' * is_mistaken


def is_brook(text: str) -> bool:
    """Whether it has a stream, as in ``float a<>``, or an output, as in ``out float b[]``, and nothing of OpenCL's."""
    tokens = code_tokens(text)
    if any(token.text in _OF_OPENCL for token in tokens):
        return False
    return any(
        (first.kind, second.text, third.text) == ("name", "<", ">")
        or (first.text in _DIRECTIONS and second.kind == third.kind == "name")
        for first, second, third in zip(tokens, tokens[1:], tokens[2:], strict=False)
    )
