"""Says when a profile or the sanitizer ran with a size that the cell's line does not show. It is never folded away."""

from kernelscope.views.document.blocks import Block, Paragraph
from kernelscope.views.overview import Overview


def blocks(overview: Overview) -> list[Block]:
    return [Paragraph(note, "warn") for note in overview.runs.notes]
