"""What ``--run`` measured."""

from kernelscope.views.document.blocks import Block
from kernelscope.views.measurement import measurement_blocks
from kernelscope.views.overview import Overview


def blocks(overview: Overview) -> list[Block]:
    return measurement_blocks(measured) if (measured := overview.runs.measured) else []
