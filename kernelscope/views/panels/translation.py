"""The OpenCL that was compiled in place of a source in another language."""

from kernelscope.views.document.blocks import Block, Code, Fold, Footnotes, Heading
from kernelscope.views.overview import Overview

_MAX_CHARACTERS = 30_000
_CUT = "It is cut short here. `kernelscope translate FILE` prints all of it."


def blocks(overview: Overview) -> list[Block]:
    source = next((entry.build.source for entry in overview.results.entries if entry.build.source.original), None)
    if source is None:
        return []
    lines = enumerate(source.text[:_MAX_CHARACTERS].split("\n"), source.first_line)
    shown: list[Block] = [Code("\n".join(f"{number:4}  {line}" for number, line in lines if line.strip()))]
    shown += [Footnotes([_CUT])] * (len(source.text) > _MAX_CHARACTERS)
    return [Fold(Heading("The translation to OpenCL"), shown, tone="dim")]
