"""``--tune``: search the swept values in place of building them all. Also the flags that it shares with ``--run``."""

from __future__ import annotations

import argparse
import dataclasses
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kernelscope.errors import ArgumentError

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.api.tuning import Tuning

SHARED_WITH_RUN = ("on", "reference", "tolerance")


@dataclass(frozen=True)
class TuneOptions:
    """None leaves a choice to the defaults. ``on`` is words of a device's name, or a pyopencl context."""

    tune: bool | None = None
    budget: int | None = None
    faults_only: bool | None = None
    tune_from: Path | None = None
    tune_to: Path | None = None
    on: Any = None
    reference: tuple[str, ...] | None = None
    tolerance: float | None = None

    def over(self, defaults: TuneOptions) -> TuneOptions:
        return dataclasses.replace(defaults, **{name: value for name, value in vars(self).items() if value is not None})

    def refuse_settings(self, *, may_measure: bool) -> None:
        """For a request that tunes nothing."""
        allowed = ("tune", *(SHARED_WITH_RUN if may_measure else ()))
        if given := [name for name, value in vars(self).items() if value is not None and name not in allowed]:
            raise ArgumentError(f"--{given[0].replace('_', '-')} is for tuning. Add --tune.")

    def settings(self, variables: Mapping[str, Any]) -> dict[str, Any]:
        """Keyword arguments for :func:`kernelscope.tune`."""
        given = {
            "budget": self.budget,
            "faults_only": self.faults_only,
            "start": self.tune_from,
            "measure": self.on,
            "reference": read_reference(self.reference or (), variables),
            "tolerance": self.tolerance,
        }
        return {name: value for name, value in given.items() if value is not None}

    def write(self, tuning: Tuning) -> None:
        """With several cards, each has a file with its name in it."""
        if path := self.tune_to:
            layout: Any = "t4" if "t4" in path.name.lower() else "cache"
            for card in tuning.searches:
                own = path.with_stem(f"{path.stem}-{'_'.join(card.split())}") if len(tuning.searches) > 1 else path
                tuning.to_kernel_tuner(own, card, layout)


def tuning_of(report: Report) -> Tuning | None:
    """The search whose winners a report holds."""
    if not report.studies:
        return None
    from kernelscope.api.tuning import Tuning

    return next((study for study in report.studies if isinstance(study, Tuning)), None)


def read_reference(items: Sequence[str], variables: Mapping[str, Any]) -> Any:
    """What ``--reference`` names: variables, arrays of ``--data``, or NumPy files."""
    from kernelscope.ui.options.inputs import read_values

    pairs = [item.rpartition("=") for item in items]
    values = read_values({word: variables.get(word, word) for _, _, word in pairs})
    if missing := [word for word, value in values.items() if isinstance(value, str)]:
        raise ArgumentError(
            f"--reference needs a Python variable or a .npy file, and there is none named {missing[0]!r}."
        )
    if len(pairs) == 1 and not pairs[0][0]:
        return values[pairs[0][2]]
    return {name or word: values[word] for name, _, word in pairs} or None


def add_tuning_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`read_tune_options` reads."""
    add = parser.add_argument_group("tuning (--sweep gives the space, and --seed seeds the search)").add_argument
    add("--tune", action=argparse.BooleanOptionalAction, help="search for each card's fastest variant that is right")
    add("--budget", type=int, metavar="N", help="builds for each card (default: 100)")
    add("--reference", action="append", metavar="[NAME=]VALUES", help="a variable or .npy file with an expected output")
    add("--tolerance", type=float, metavar="SHARE", help="the error that still agrees (default: 0.001)")
    add("--faults-only", action="store_const", const=True, help="sanitize the best, but compare no outputs")
    add("--on", metavar="DEVICE", help="measure on this OpenCL device: words of its name, or gpu")
    add("--tune-from", type=Path, metavar="FILE", help="start from a Kernel Tuner cache or T4 file, and take its space")
    add("--tune-to", type=Path, metavar="FILE", help="write a Kernel Tuner cache, or T4 if the name has t4 in it")


def read_tune_options(arguments: argparse.Namespace) -> TuneOptions:
    given = {each.name: getattr(arguments, each.name) for each in dataclasses.fields(TuneOptions)}
    given["reference"] = tuple(arguments.reference) if arguments.reference else None
    return TuneOptions(**given)
