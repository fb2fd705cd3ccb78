"""Finished trials, compared with their baselines and with the predictions."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from kernelscope.execution.device.identity import is_card
from kernelscope.execution.device.records import RealDevice
from kernelscope.results.collection import Results
from kernelscope.studies.measuring import timing
from kernelscope.studies.measuring.predictions import Prediction, predict
from kernelscope.studies.measuring.trials import Trial


@dataclass(frozen=True)
class TrialResult:
    """One trial. Its ``baseline`` is the first of its comparison group that ran. ``predictions`` are by device name."""

    trial: Trial
    baseline: Trial | None
    predictions: dict[str, Prediction]
    baseline_predictions: dict[str, Prediction]

    @property
    def seconds(self) -> float | None:
        return None if self.trial.failure else median(self.trial.times)

    @property
    def spread(self) -> float | None:
        return None if self.trial.failure else timing.spread(self.trial.times)

    @property
    def speedup(self) -> float | None:
        return median(self.baseline.times) / self.seconds if self.baseline and self.seconds else None

    @property
    def verdict(self) -> timing.Verdict | None:
        if self.trial.failure or not self.baseline:
            return None
        return "baseline" if self.trial is self.baseline else timing.verdict(self.trial.times, self.baseline.times)

    @property
    def message(self) -> str | None:
        if self.trial.failure:
            return self.trial.failure.message
        errors = self.trial.errors
        return f"The output differs: {errors.worst}." if errors and not errors.agrees else None

    def predicted_speedup(self, device: str) -> float | None:
        ours, theirs = self.predictions[device].seconds, self.baseline_predictions[device].seconds
        return theirs / ours if ours and theirs else None


class TrialResults:
    """All that one measurement found."""

    def __init__(
        self,
        report: Results,
        device: RealDevice,
        trials: Sequence[Trial],
        has_reference: bool,
        notes: Sequence[str],
        cautions: Sequence[str] = (),
    ) -> None:
        self.report, self.device, self.has_reference, self.notes = report, device, has_reference, tuple(notes)
        self.cautions = tuple(cautions)
        """About the whole measurement. Each trial has its own."""
        cards = {entry.device: entry.build.device for entry in report.entries}
        self.cards = tuple(cards)
        """The devices that the report predicts for."""
        self.same_card = next((name for name, card in cards.items() if is_card(device, card)), None)
        """The one of them that ran the kernels, if any did."""
        predictions = {
            trial: {name: predict(report, name, trial, name == self.same_card) for name in cards} for trial in trials
        }
        baselines = {trial.group: trial for trial in reversed(trials) if not trial.failure}
        self.rows = tuple(
            TrialResult(trial, baseline, predictions[trial], predictions[baseline or trial])
            for trial in trials
            for baseline in [baselines.get(trial.group)]
        )

    def is_alone(self, row: TrialResult) -> bool:
        """Whether it ran, and nothing else of its comparison group did."""
        others = (each.trial for each in self.rows if each is not row and not each.trial.failure)
        return not row.trial.failure and all(other.group != row.trial.group for other in others)
