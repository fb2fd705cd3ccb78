"""What a real device made of the variants."""

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.measuring.results import TrialResult, TrialResults
from kernelscope.views.document.blocks import Cell, Phrase
from kernelscope.views.measurement import outcome_of, problems_of, trial_label
from kernelscope.views.overview import name_some, shorten
from kernelscope.views.units import duration


def measured_lines(results: TrialResults) -> list[Phrase]:
    times = [
        f"{shorten(trial_label(row, results))} takes {duration(row.seconds)}" for row in results.rows if row.seconds
    ]
    said = outcome_of(results) or (f"{name_some(times, '; ')}." if times else "Nothing ran.")
    problems = [Cell(f" {badge.text.capitalize()}.", badge.tone) for badge in problems_of(results)]
    return [[Cell(f"On {shorten(results.device.name)}: {shorten(said, 400)}"), *problems]]


def wrong_trials(results: TrialResults | None) -> list[TrialResult]:
    """Those that failed, or whose output differs."""
    return [row for row in results.rows if row.message] if results else []


def ran_wrong(results: TrialResults | None, row: KernelResult) -> bool:
    trials = (each.trial for each in wrong_trials(results))
    return any(x.variant == row.variant and any(call.kernel == row.kernel for call in x.calls) for x in trials)
