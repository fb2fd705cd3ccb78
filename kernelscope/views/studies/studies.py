"""Put comparisons, splits and advice into blocks."""

import contextlib
from collections.abc import Sequence

from kernelscope.api.report import Report
from kernelscope.errors import ArgumentError
from kernelscope.results.kernel import Case, cases_of
from kernelscope.studies.comparing.comparison import Comparison
from kernelscope.studies.comparing.isa_diff import IsaDiff
from kernelscope.studies.comparing.pairs import pair_within
from kernelscope.studies.comparing.splits import Split, judge_split, recognise_splits
from kernelscope.studies.fixes.advice import Advice
from kernelscope.views.document.blocks import Block
from kernelscope.views.studies.advice import advice_blocks
from kernelscope.views.studies.comparison import comparison_blocks, isa_diff_blocks
from kernelscope.views.studies.split import split_blocks

_MAX_UNASKED = 8  # devices and variants on which a split is judged unasked; each runs the model several times

Study = Advice | Comparison | IsaDiff | Split


def study_blocks(study: Study) -> list[Block]:
    match study:
        case Advice():
            return advice_blocks(study)
        case Comparison():
            return comparison_blocks(study)
        case IsaDiff():
            return isa_diff_blocks(study)
        case Split():
            return split_blocks(study)


def report_blocks(report: Report) -> list[Block]:
    """The studies that were asked for. Unasked, variants are compared and a split is judged, in short."""
    blocks = [block for study in report.studies for block in study_blocks(study)]
    asked, cases = {type(study) for study in report.studies}, cases_of(report)
    if Comparison not in asked and report.swept:
        with contextlib.suppress(ArgumentError):  # a sweep of one value
            blocks += comparison_blocks(Comparison(pair_within(cases, None, "variant")), in_cell=True)
    if Split not in asked:
        for whole, parts in list(recognise_splits(cases).items())[:1]:
            with contextlib.suppress(ArgumentError):  # no one variant has them all
                blocks += split_blocks(judge_split(_first_builds(cases), whole, parts), in_cell=True)
    return blocks


def _first_builds(cases: Sequence[Case]) -> list[Case]:
    builds = list(dict.fromkeys((case.device, case.variant) for case in cases))[:_MAX_UNASKED]
    return [case for case in cases if (case.device, case.variant) in builds]
