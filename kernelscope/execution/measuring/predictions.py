"""What the offline builds and the cost model say of the launches that were measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelscope.execution.measuring.records import Call, LocalSlot
from kernelscope.execution.measuring.trials import Trial
from kernelscope.execution.values import parse_type
from kernelscope.launch import Launch
from kernelscope.listing import Signature
from kernelscope.report import Report, Row
from kernelscope.statistics import stats_frame


@dataclass(frozen=True)
class Prediction:
    """``figures`` holds a row of statistics for each kernel of the trial. The bottleneck is that of the longest."""

    seconds: float | None
    bottleneck: str | None
    assumptions: str | None
    figures: dict[str, dict[str, Any]]


def predict(report: Report, device: str, trial: Trial) -> Prediction:
    rows = {r.kernel: r for r in report.rows if r.entry.device == device and r.entry.variant == trial.variant}
    known: dict[str, dict[str, Any]] = {}  # a long sequence repeats itself
    records = []
    for call in trial.calls:
        launch = launch_of(call, trial.signatures[call.kernel], report.launch)
        if (key := repr((call.kernel, launch))) not in known:
            known[key] = _statistics(rows.get(call.kernel), launch)
        records.append(known[key])
    figures = {call.kernel: record for call, record in zip(trial.calls, records, strict=True)}
    if not records or any(record.get("est_seconds") is None for record in records):
        return Prediction(None, None, None, figures)
    longest = max(records, key=lambda record: record["est_seconds"])
    assumed = " ".join(dict.fromkeys(record["assumptions"] for record in records if "assumptions" in record))
    return Prediction(sum(record["est_seconds"] for record in records), longest["bottleneck"], assumed or None, figures)


def launch_of(call: Call, signature: Signature, given: Launch | None) -> Launch:
    """The launch as the model takes it. Loop trips are those that the user gave it, if any."""
    args: dict[str, Any] = {}
    for argument in signature.arguments:
        slot, kind = call.slots[argument.name], parse_type(argument.type)
        if isinstance(slot, LocalSlot):
            args[argument.name] = slot.size
        elif isinstance(slot, bytes) and kind and kind.count == 1:
            args[argument.name] = np.frombuffer(slot, kind.element)[0].item()
    return Launch(call.global_size, call.local_size, args, given.trips if given else {})


def _statistics(row: Row | None, launch: Launch) -> dict[str, Any]:
    if row is None:
        return {}
    record = stats_frame([row], launch).iloc[0].dropna()
    return {str(name): value for name, value in record.items()}
