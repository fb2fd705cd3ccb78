"""The OpenCL that was compiled in place of a source in another language."""

from markupsafe import Markup

from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview

_MAX_CHARACTERS = 30_000


def render(overview: Overview) -> Markup:
    source = next((entry.build.source for entry in overview.report.entries if entry.build.source.original), None)
    if source is None:
        return Markup()
    lines = enumerate(source.text[:_MAX_CHARACTERS].split("\n"), source.first_line)
    shown = "\n".join(f"{number:4}  {line}" for number, line in lines if line.strip())
    return fill("translation.html", text=shown, is_cut=len(source.text) > _MAX_CHARACTERS)
