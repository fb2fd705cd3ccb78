"""``--fail-on``: what makes a cell or a command fail though its kernels built."""

from __future__ import annotations

import argparse
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernelscope.api.report import Report


@dataclass(frozen=True)
class GateOptions:
    def over(self, defaults: GateOptions) -> GateOptions:
        return self

    def enforce(self, report: Report) -> None:
        """Raise RequirementError."""


def add_gate_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`read_gate_options` reads."""


def read_gate_options(arguments: argparse.Namespace) -> GateOptions:
    return GateOptions()
