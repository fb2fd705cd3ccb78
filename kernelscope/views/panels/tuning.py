"""The search that ``--tune`` made. It comes before the table, whose rows follow from it."""

from kernelscope.views.document.blocks import Block
from kernelscope.views.overview import Overview
from kernelscope.views.studies.tuning import tuning_blocks


def blocks(overview: Overview) -> list[Block]:
    return [block for study in overview.tunings for block in tuning_blocks(study)]
