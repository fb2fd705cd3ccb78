"""``--fail-on``: what makes a cell or a command fail though its kernels built."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.studies.gate.selection import Selection
    from kernelscope.ui.options.running import RunOptions


@dataclass(frozen=True)
class GateOptions:
    fail_on: tuple[str, ...] = ()

    @property
    def selection(self) -> Selection:
        from kernelscope.studies.gate.selection import Selection

        return Selection.of(self.fail_on)

    def over(self, defaults: GateOptions) -> GateOptions:
        return GateOptions(defaults.fail_on + self.fail_on)

    def check(self, running: RunOptions) -> None:
        """Refuse a code that the run would not look for."""
        if self.fail_on:
            self.selection.check(is_sanitized=bool(running.sanitize), is_profiled=bool(running.profile))

    def enforce(self, report: Report) -> None:
        """Raise RequirementError if it has a chosen finding or fault, or one could not be looked for."""
        if self.fail_on and (selection := self.selection).codes:
            from kernelscope.api.gating import Gate
            from kernelscope.studies.gate.judging import Judgement

            Gate(Judgement([(report, report.runs)], selection)).enforce()


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`read_gate_options` reads."""
    parser.add_argument_group("failing").add_argument(
        "--fail-on",
        action="append",
        default=[],
        metavar="CODE,CODE",
        help="fail on these findings or faults, as in spill,race; or on any, findings or faults; any,-CODE spares one",
    )


def read_gate_options(arguments: argparse.Namespace) -> GateOptions:
    options = GateOptions(tuple(arguments.fail_on))
    return GateOptions(options.selection.words) if options.fail_on else options
