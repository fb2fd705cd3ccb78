"""The comparisons, splits and advice that were asked for, and those that a report calls for by itself."""

import contextlib
from collections.abc import Sequence

from kernelscope.errors import ArgumentError
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.comparison import Comparison
from kernelscope.studies.comparing.pairs import pair_within
from kernelscope.studies.comparing.splits import Split, judge_split, recognise_splits
from kernelscope.studies.tuning.outcome import TuningOutcome
from kernelscope.views.document.blocks import Block
from kernelscope.views.overview import Overview
from kernelscope.views.studies.comparison import comparison_blocks
from kernelscope.views.studies.split import split_blocks
from kernelscope.views.studies.studies import study_blocks

_MAX_UNASKED = 8  # devices and variants on which a split is judged unasked; each runs the model several times


def blocks(overview: Overview) -> list[Block]:
    """The studies that were asked for. Unasked, variants are compared and a split is judged, in short."""
    others = [study for study in overview.studies if not isinstance(study, TuningOutcome)]  # which opens the page
    shown = [block for study in others for block in study_blocks(study)]
    asked, results = {type(study) for study in overview.studies}, overview.rows
    if Comparison not in asked and overview.results.swept and not overview.tunings:
        with contextlib.suppress(ArgumentError):  # a sweep of one value
            shown += comparison_blocks(Comparison(pair_within(results, None, "variant")), in_cell=True)
    if Split not in asked:
        for whole, parts in list(recognise_splits(results).items())[:1]:
            with contextlib.suppress(ArgumentError):  # no one variant has them all
                shown += split_blocks(judge_split(_first_builds(results), whole, parts), in_cell=True)
    return shown


def _first_builds(results: Sequence[KernelResult]) -> list[KernelResult]:
    builds = list(dict.fromkeys((result.device, result.variant) for result in results))[:_MAX_UNASKED]
    return [result for result in results if (result.device, result.variant) in builds]
