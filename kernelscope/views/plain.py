"""Listings for where no script runs and no style sheet applies, as in an untrusted notebook."""

import html

from markupsafe import Markup

from kernelscope.records.listing import Instruction
from kernelscope.records.source import Source
from kernelscope.views.isa import COLOURS, scratch_label
from kernelscope.views.markup import fill
from kernelscope.views.subject import Subject
from kernelscope.views.tabs import plain_tabs

_MAX_SOURCE = 30_000
_MAX_STAGE = 20_000


def plain_listing(subject: Subject, size: int, *, is_first: bool, same_as: str | None) -> Markup:
    """As much of the listing as fits in about ``size`` characters. The first also has the other tabs."""
    stages = subject.listing.stages.items() if is_first else ()
    around = {
        "subject": subject,
        "is_first": is_first,
        "tabs": plain_tabs(subject) if is_first else [],
        "stages": [(title, _shortened(text, _MAX_STAGE)) for title, text in stages],
    }
    if same_as:
        return fill("plain_listing.html", code=f"The same code as {same_as}.", omitted=0, **around)
    lines = [f"{'     ran  ' if subject.heat else ''}line |"]
    left = size - len(fill("plain_listing.html", code="", omitted=0, **around))
    for index, instruction in enumerate(subject.listing.code):
        heat = f"{subject.heat[index]:8.4g}x " if subject.heat else ""
        line = f"{heat}{instruction.line or '':>4} | {subject.gutters[index]}{_line(instruction)}"
        left -= len(line) + 1
        if left < 0:
            break
        lines.append(line)
    omitted = len(subject.listing.code) - (len(lines) - 1)
    return fill("plain_listing.html", code=Markup("\n".join(lines)), omitted=omitted, **around)


def plain_source(source: Source) -> tuple[str, str]:
    """The source's name, and its text with line numbers."""
    lines = enumerate(source.text[: _MAX_SOURCE + 1].rstrip("\n").split("\n"), source.first_line)
    return source.name, _shortened("\n".join(f"{number:4}  {line}" for number, line in lines), _MAX_SOURCE)


def _line(instruction: Instruction) -> str:
    text = html.escape(instruction.text, quote=False)
    if label := scratch_label(instruction):
        return f"<mark>{text}  [{html.escape(label)}]</mark>"
    if instruction.kind == "alu":  # most are, and colouring them would double the size
        return text
    return f'<span style="color:{COLOURS[instruction.kind]}">{text}</span>'


def _shortened(text: str, size: int) -> str:
    return text if len(text) <= size else text[:size].rpartition("\n")[0] + "\n… (cut short)"
