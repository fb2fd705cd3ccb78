"""The comparisons, splits and advice that were asked for, and those that a report calls for by itself."""

from kernelscope.studies.comparing.comparison import Comparison
from kernelscope.studies.tuning.outcome import TuningOutcome
from kernelscope.views.document.blocks import Block, folded_on_page
from kernelscope.views.overview import Overview
from kernelscope.views.studies.comparison import comparison_blocks
from kernelscope.views.studies.split import split_blocks
from kernelscope.views.studies.studies import study_blocks


def blocks(overview: Overview) -> list[Block]:
    """Unasked, variants are compared and a split is judged. The summary has the verdicts, so a page folds those."""
    others = [study for study in overview.studies if not isinstance(study, TuningOutcome)]  # which has its own panel
    unasked = [block for split in overview.unasked_splits for block in split_blocks(split, in_cell=True)]
    if overview.variant_pairs and not any(isinstance(study, Comparison) for study in others):
        unasked[:0] = comparison_blocks(Comparison(overview.variant_pairs), in_cell=True)
    return [*(block for study in others for block in study_blocks(study)), *map(folded_on_page, unasked)]
