"""The table that ``Report.measure`` returns."""

from typing import Any

import pandas as pd
from numpy.typing import NDArray

from kernelscope.api.report import Report
from kernelscope.errors import ArgumentError
from kernelscope.records.variants import VariantName
from kernelscope.results.frames import typed_frame
from kernelscope.studies.measuring.driver_ptx import driver_entries
from kernelscope.studies.measuring.results import TrialResult, TrialResults

_COLUMNS = {
    "kernel": "string",
    "variant": "string",
    "seconds": "float64",
    "max_error": "float64",
    "spread": "float64",
    "speedup": "float64",
    "verdict": "string",
    "max_relative_error": "float64",
    "max_ulp": "float64",
    "agrees": "boolean",
    "predicted_seconds": "float64",
    "predicted_speedup": "float64",
    "status": "string",
    "message": "string",
    "runs": "Int64",
    "measured_on": "string",
}
_PREDICTIONS = {
    **dict.fromkeys(("kernel", "variant", "device"), "string"),
    **dict.fromkeys(("predicted_seconds", "predicted_speedup"), "float64"),
    **dict.fromkeys(("bottleneck", "assumptions"), "string"),
    "was_measured": "boolean",
}
_DRIVER = {
    **dict.fromkeys(("kernel", "variant"), "string"),
    **dict.fromkeys(("max_work_group_size", "preferred_multiple", "local_bytes", "private_bytes"), "Int64"),
}


class Measurement(pd.DataFrame):
    """A DataFrame with a row for each variant. Whatever is derived from it is a plain DataFrame.

    ``agrees`` and the errors are missing for a row that was held against nothing, as the baseline is if there is no
    reference. ``predicted_seconds`` and ``predicted_speedup`` are missing unless the report has the very card that ran.
    """

    _metadata = ["_results"]  # noqa: RUF012 (pandas' own convention)
    _results: TrialResults

    @staticmethod
    def of(results: TrialResults) -> "Measurement":
        measurement = Measurement(_table(results))
        measurement._results = results
        return measurement

    @property
    def predictions(self) -> pd.DataFrame:
        """What the model predicts for these launches, on each of the report's devices."""
        records = [
            _keys(row) | _predicted(row, card) | {"device": card, "was_measured": card == self._results.same_card}
            for card in self._results.cards
            for row in self._results.rows
        ]
        return typed_frame(records, _PREDICTIONS)

    @property
    def driver(self) -> pd.DataFrame:
        """What the driver says of each kernel that it built. ``local_bytes`` includes ``local`` arguments."""
        records = {
            (kernel, row.trial.variant): _keys(row) | vars(view) | {"kernel": kernel}
            for row in self._results.rows
            for kernel, view in row.trial.views.items()
        }
        return typed_frame(list(records.values()), _DRIVER)

    def outputs(self, variant: VariantName = None, kernel: str | None = None) -> dict[str, NDArray[Any]]:
        """What one run left in the buffers that it may write. By default, the first variant's."""
        trials = [row.trial for row in self._results.rows]
        trial = next((t for t in trials if t.variant.is_named(variant) and kernel in (None, t.title)), None)
        if trial is None:
            rows = "; ".join(f"{each.title}, {each.variant.label}" for each in trials[:20])
            raise ArgumentError(f"No row has kernel={kernel!r} and variant={variant!r}. The rows are: {rows}.")
        if trial.outputs is None:
            reason = trial.failure or "They were dropped to save memory. Measure fewer variants at once."
            raise ArgumentError(f"{trial.title}, {trial.variant.label} has no outputs. {reason}")
        return trial.outputs

    def driver_report(self) -> Report:
        """On an NVIDIA GPU: the report again, from the PTX that the driver made in place of clang's."""
        report, trials = self._results.report, [row.trial for row in self._results.rows]
        return Report(driver_entries(report, self._results.device, trials), report.launch)

    def _repr_html_(self) -> Any:
        """A table that its user has changed is shown as it now is."""
        if pd.DataFrame(self).equals(_table(self._results)):
            from kernelscope.views.document.html import as_html
            from kernelscope.views.measurement import measurement_blocks

            return str(as_html(measurement_blocks(self._results)))
        return pd.DataFrame(self)._repr_html_()  # type: ignore[operator]


def _table(results: TrialResults) -> pd.DataFrame:
    table = typed_frame([_record(row, results) for row in results.rows], _COLUMNS)
    for macro in results.report.swept:
        if macro not in table:
            table[macro] = [row.trial.variant.get(macro) for row in results.rows]
    return table


def _record(row: TrialResult, results: TrialResults) -> dict[str, Any]:
    trial = row.trial
    record = _keys(row) | {
        "seconds": row.seconds,
        "spread": row.spread,
        "speedup": row.speedup,
        "verdict": row.verdict,
        "status": trial.failure.status if trial.failure else "ok",
        "message": row.message,
        "runs": None if trial.failure else len(trial.times),
        "measured_on": str(results.device),
    }
    if errors := trial.errors:
        record |= {"max_error": errors.absolute, "max_relative_error": errors.relative, "max_ulp": errors.ulp}
        record["agrees"] = errors.agrees
    return record | _predicted(row, results.same_card) if results.same_card else record


def _keys(row: TrialResult) -> dict[str, Any]:
    return {"kernel": row.trial.title, "variant": row.trial.variant.label}


def _predicted(row: TrialResult, card: str) -> dict[str, Any]:
    return {
        "predicted_seconds": row.predictions[card].seconds,
        "predicted_speedup": row.predicted_speedup(card),
        "bottleneck": row.predictions[card].bottleneck,
        "assumptions": row.predictions[card].assumptions,
    }
