"""Measure the shortlists on a real device, whose clock then decides."""

import contextlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kernelscope.errors import ArgumentError, ToolchainError
from kernelscope.execution.device.identity import is_card
from kernelscope.execution.device.records import RealDevice
from kernelscope.execution.device.session import Session
from kernelscope.execution.device.steps import alternatives
from kernelscope.records.device import Device
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.measuring.checking import references_by_name
from kernelscope.studies.measuring.runner import Settings, measure_groups
from kernelscope.studies.running.agreement import buffer_for
from kernelscope.studies.running.launching import seeded_args
from kernelscope.studies.tuning.candidates import Rejection
from kernelscope.studies.tuning.inputs import Problem
from kernelscope.studies.tuning.search import CardSearch

_SECONDS = 30


@dataclass(frozen=True)
class Clock:
    """``wanted`` names the device as ``measure`` takes it, and ``cards`` are those for which it decides."""

    wanted: Any
    device: RealDevice
    cards: tuple[str, ...]
    is_stand_in: bool
    """Whether it is none of them."""

    @property
    def caution(self) -> str | None:
        if not self.is_stand_in:
            return None
        return (
            f"The clock of {self.device} decided, as you asked, and that is not the {' or the '.join(self.cards)}. "
            "Its order need not hold there."
        )


def clock_for(wanted: Any, cards: Mapping[str, Device]) -> Clock:
    """True asks for a GPU that is one of the cards. Only a device that the user has named may stand in for them."""
    hint = 'To let another device\'s clock decide, name it, as in measure="pocl" or --on pocl.'
    try:
        with contextlib.closing(Session("gpu" if wanted is True else wanted, _SECONDS)) as session:
            devices = [session.device, *(session.neighbours if wanted is True else ())]
    except (ArgumentError, ToolchainError) as error:
        if wanted is not True:
            raise
        raise type(error)(f"{error} {hint}") from None
    for device in devices:
        if same := tuple(name for name, card in cards.items() if is_card(device, card)):
            return Clock(device.name if wanted is True else wanted, device, same, is_stand_in=False)
    if wanted is True:
        raise ArgumentError(f"This machine's {devices[0]} is not the {' or the '.join(cards)}. {hint}")
    return Clock(wanted, devices[0], tuple(cards), is_stand_in=True)


def measure_leaders(clock: Clock, search: CardSearch, problem: Problem) -> list[str]:
    """Time the leaders, and check their whole outputs. If all fail, the next are tried. Returns notes."""
    notes: list[str] = []
    while search.referee and (leaders := search.leaders) and not any(each.measured_seconds for each in leaders):
        standard = search.referee.standard
        if leaders[0].row.work_items is None:
            raise ArgumentError("Measuring needs a global size. Give it in launch, or as --global-size.")
        compares = standard and search.referee.compares_with_standard
        racers = list(dict.fromkeys([*([standard] if standard and compares else []), *leaders]))
        rows = [each.row for each in racers]
        settings = Settings(clock.wanted, problem.reference, tolerance=problem.tolerance, timeout=_SECONDS)
        results = measure_groups(
            Results([row.entry for row in rows], rows[0].launch),
            [alternatives(str(rows[0].kernel))],
            _arguments(rows, problem),
            (None, None),
            settings,
            may_have_spare_args=True,
        )
        notes += results.notes
        if all(result.trial.failure for result in results.rows):
            return [*notes, f"Nothing ran on {clock.device}, so the model decided. {results.rows[0].message}"]
        for candidate, result in zip(racers, results.rows, strict=True):
            if result.trial.failure and clock.is_stand_in:
                notes.append(f"{candidate.row.variant.label} did not run on {clock.device}: {result.message}")
            elif result.trial.failure:
                candidate.rejection = Rejection("failed on device", f"On {clock.device}: {result.message}")
            elif result.message and not problem.faults_only:
                candidate.rejection = Rejection("differs", f"On {clock.device}: {result.message}")
            else:
                candidate.measured_seconds = result.seconds
        if not any(each.measured_seconds for each in leaders):  # the standard must not win for want of a rival
            racers[0].measured_seconds = None
        if not any(each.is_out for each in leaders):
            break
        search.settle()
    return notes


def _arguments(rows: Sequence[KernelResult], problem: Problem) -> dict[str, Any]:
    """What is made up fits the first row, but for local memory, which must fit the largest group."""
    arguments = rows[0].listing.signature.arguments
    expected = references_by_name(
        problem.reference, [x.name for x in arguments if x.space == "global" and not x.read_only]
    )
    given = {x.name: buffer_for(expected[x.name], x) for x in arguments if x.name in expected} | dict(problem.args)
    unsized = [x.name for x in arguments if x.space == "local" and x.name not in given]
    made = [seeded_args(row, given, None, None, problem.seed) for row in (rows if unsized else rows[:1])]
    plain = {name: np.asarray(value) if isinstance(value, np.ndarray) else value for name, value in made[0].items()}
    return plain | {name: max(each[name] for each in made) for name in unsized} | given
