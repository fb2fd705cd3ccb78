"""The fixes that were tried for a report."""

from collections.abc import Sequence
from concurrent.futures import Executor
from functools import cached_property
from importlib import import_module
from typing import Any

import pandas as pd

from kernelscope.api.report import Report, VariantName
from kernelscope.compiling.pipeline import Progress
from kernelscope.errors import ArgumentError
from kernelscope.results.frames import typed_frame
from kernelscope.results.kernel import Case, cases_of
from kernelscope.studies.comparing.comparison import FIGURE_TYPES, figures_of
from kernelscope.studies.fixes.trials import Trial, run_trials
from kernelscope.toolchain.runner import DEFAULT_SECONDS, Runner

MAX_CASES = 12
"""Each takes up to about fifteen builds."""

_COMMON = dict.fromkeys(("kernel", "device", "variant", "fix", "title"), "string") | {"speedup": "Float64"}


class Advice:
    """Fixes that were built and compared with the kernel as it is. Show it, or read its tables."""

    def __init__(self, trials: Sequence[Trial], tried: Sequence[Case], passed_over: int) -> None:
        self.kept = sorted((t for t in trials if t.rejection is None), key=lambda trial: -(trial.pair.speedup or 1))
        self.rejected = [trial for trial in trials if trial.rejection]
        self.tried, self.passed_over = tuple(tried), passed_over

    @cached_property
    def table(self) -> pd.DataFrame:
        """The fixes that gain, the best first. ``source`` is the whole text with the fix in it."""
        records = [
            _record(trial)
            | figures_of(trial.pair)
            | {
                "gains": "; ".join(trial.gains) or None,
                "costs_accuracy": trial.fix.accuracy is not None,
                "caution": trial.fix.accuracy or trial.fix.caution,
                "diff": trial.diff,
                "source": trial.pair.after.source.text,
            }
            for trial in self.kept
        ]
        words = {"gains": "string", "costs_accuracy": "bool", "caution": "string"}
        return typed_frame(records, _COMMON | words | FIGURE_TYPES | {"diff": "string", "source": "string"})

    @cached_property
    def dropped(self) -> pd.DataFrame:
        """The fixes that were tried in vain, with the ``reason``."""
        records = [_record(trial) | {"reason": trial.rejection} for trial in self.rejected]
        return typed_frame(records, _COMMON | {"reason": "string"})

    def __repr__(self) -> str:
        return f"<Advice: {len(self.kept)} of {len(self.kept) + len(self.rejected)} fixes gain>"

    def _ipython_display_(self) -> None:
        import_module("kernelscope.views.display").show(self)


def advise(
    report: Report,
    kernel: str | None = None,
    device: str | None = None,
    variant: VariantName = None,
    *,
    executor: Executor | None = None,
    timeout: float = DEFAULT_SECONDS,
    progress: Progress | None = None,
) -> Advice:
    cases = [case for case in cases_of(report) if case.is_named(kernel, device, variant)]
    if not cases:
        known = "; ".join(case.title for case in cases_of(report)[:8])
        raise ArgumentError(f"The report has no such kernel, device and variant. It has: {known}.")
    if all(case.row.entry.result.imported_from for case in cases):
        raise ArgumentError("Advice builds the source again, and an imported report has none. Analyze the source.")
    built = [case for case in cases if case.ok and not case.row.entry.result.imported_from]
    chosen = _most_in_need(built)
    return Advice(run_trials(chosen, Runner(timeout), executor, progress), chosen, len(built) - len(chosen))


def _most_in_need(cases: Sequence[Case]) -> list[Case]:
    """All of a few. Of many: for each kernel and device, the variant with the most scratch, else the slowest."""
    if len(cases) <= MAX_CASES:
        return list(cases)
    worst: dict[object, Case] = {}
    for case in sorted(
        cases, key=lambda case: (-(case.figures["scratch_bytes"] or 0), case.figures["throughput"] or 0)
    ):
        worst.setdefault((case.kernel, case.device), case)
    return list(worst.values())[:MAX_CASES]


def _record(trial: Trial) -> dict[str, Any]:
    return trial.pair.before.keys | {"fix": trial.fix.code, "title": trial.fix.title, "speedup": trial.pair.speedup}
