"""What the offline builds and the cost model say of the launches that were measured."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from msgspec import structs

from kernelscope.analysis.cost import estimate_row, gaps_between
from kernelscope.analysis.occupancy import local_argument_bytes
from kernelscope.execution.device.records import BoundLaunch, LocalSlot
from kernelscope.execution.runtime.arguments import parse_type
from kernelscope.records.launch import Launch, launch_for
from kernelscope.records.listing import Figures, Signature
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.measuring.driver_ptx import with_driver_code
from kernelscope.studies.measuring.trials import Trial


@dataclass(frozen=True)
class Prediction:
    """``figures`` are by kernel. The bottleneck of a sequence is that of its longest launch."""

    figures: dict[str, Figures]
    seconds: float | None = None
    bottleneck: str | None = None
    assumptions: str | None = None


def predict(report: Results, device: str, trial: Trial, was_measured: bool = False) -> Prediction:
    """For the card that ran, the time is that of the driver's own PTX where possible. The figures are never."""
    rows = {r.kernel: r for r in report.rows if r.entry.device == device and r.entry.variant == trial.variant}
    launches = [
        (
            call.kernel,
            rows[call.kernel],
            _launch_of(call, trial.signatures[call.kernel], launch_for(report.launch, call.kernel)),
        )
        for call in trial.calls
        if call.kernel in rows
    ]
    last = {kernel: (row, launch) for kernel, row, launch in launches}
    figures = {kernel: found for kernel, (row, launch) in last.items() if (found := _figures(row, launch))}
    views = trial.views.items() if was_measured else ()
    ran = rows | {name: with_driver_code(rows[name], view.ptx) for name, view in views if view.ptx and name in rows}
    estimates = [each for kernel, _, launch in launches if (each := estimate_row(ran[kernel], launch))]
    if not estimates or len(estimates) < len(trial.calls):
        return Prediction(figures)
    longest = max(estimates, key=lambda estimate: estimate.seconds or 0)
    assumed = " ".join(dict.fromkeys(assumption.text for each in estimates for assumption in each.assumptions))
    seconds = sum(each.seconds or 0 for each in estimates) + gaps_between(estimates)
    return Prediction(figures, seconds, longest.bottleneck, assumed or None)


def _launch_of(call: BoundLaunch, signature: Signature, given: Launch | None) -> Launch:
    """The launch as the model takes it. Loop trips are those that the user gave it, if any."""
    args: dict[str, Any] = {}
    for argument in signature.arguments:
        slot, kind = call.slots[argument.name], parse_type(argument.type)
        if isinstance(slot, LocalSlot):
            args[argument.name] = slot.size
        elif isinstance(slot, bytes) and kind and kind.count == 1:
            args[argument.name] = np.frombuffer(slot, kind.element)[0].item()
    return Launch(call.global_size, call.local_size, args, given.trips if given else {})


def _figures(row: KernelResult, launch: Launch) -> Figures | None:
    """With the ``local`` arguments counted in, as the driver counts them."""
    if (listing := row.outcome.listing()) is None:
        return None
    if passed := local_argument_bytes(listing, launch, row.entry.variant):
        return structs.replace(listing.figures, lds_bytes=(listing.figures.lds_bytes or 0) + passed)
    return listing.figures
