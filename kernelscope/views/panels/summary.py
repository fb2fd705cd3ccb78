"""One line that says what was built and how it went. A tuning comes before it, since the builds follow from that."""

from kernelscope.views.document.blocks import Block, Cell, Heading
from kernelscope.views.faults import fault_badges
from kernelscope.views.overview import Overview
from kernelscope.views.studies.tuning import tuning_blocks
from kernelscope.views.table import verdict_tone


def blocks(overview: Overview) -> list[Block]:
    badges = [Cell(phrase, verdict_tone(verdict)) for verdict, phrase in overview.tallies]
    badges += [*fault_badges(overview.runs), *[Cell("not profiled", "bad")] * bool(overview.runs.unprofiled)]
    tuned = [block for study in overview.tunings for block in tuning_blocks(study)]
    title = f"{overview.name}: " * overview.is_complete + overview.headline
    return [*tuned, Heading(title, badges, is_headline=True)]
