"""The result of an analysis."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from kernelscope.devices import find_device
from kernelscope.errors import ArgumentError
from kernelscope.records.base import Record
from kernelscope.records.builds import Build, BuildResult, Outcome
from kernelscope.records.files import write_text
from kernelscope.records.launch import Launch, Size
from kernelscope.records.listing import Listing
from kernelscope.records.variants import Value, Variant

if TYPE_CHECKING:
    from kernelscope.api.measurement import Measurement
    from kernelscope.execution.device.steps import Kernels, Sizes
    from kernelscope.execution.runtime.simulation import Simulation
    from kernelscope.results.statistics import RowFigures
    from kernelscope.studies.comparing.comparison import Comparison
    from kernelscope.studies.comparing.splits import Parts, Split
    from kernelscope.studies.fixes.advice import Advice

VariantName = Value | Mapping[str, Value] | None


class Entry(Record, frozen=True):
    """A finished build, under the device name and the variant that the user asked for."""

    device: str
    variant: Variant
    build: Build
    result: BuildResult


@dataclass(frozen=True)
class Row:
    """One kernel of one build: a row of ``Report.stats``."""

    kernel: str | None
    entry: Entry
    outcome: Outcome


class Report:
    """Statistics and listings of every kernel, device and variant."""

    def __init__(
        self, entries: Sequence[Entry], launch: Launch | None = None, _figures: "RowFigures | None" = None
    ) -> None:
        self._figures = _figures
        self.entries = tuple(entries)
        self.launch = launch
        self.studies: tuple[Comparison | Split | Advice, ...] = ()
        """What ``--compare``, ``--split`` and ``--advise`` made, which is shown with the report."""

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """In the order of ``stats``: by kernel, then device, then variant."""
        kernels = list(dict.fromkeys(o.kernel for e in self.entries for o in e.result.outcomes if o.kernel))
        # A build that failed as a whole has failed for each kernel that the other builds found.
        rows = [
            Row(kernel, entry, outcome)
            for entry in self.entries
            for outcome in entry.result.outcomes
            for kernel in ([outcome.kernel] if outcome.kernel or not kernels else kernels)
        ]
        order: dict[str | None, int] = {kernel: index for index, kernel in enumerate(kernels)}
        return tuple(sorted(rows, key=lambda row: order.get(row.kernel, 0)))

    @cached_property
    def stats(self) -> pd.DataFrame:
        """A row for each kernel, device and variant. What is unknown or does not apply is missing."""
        from kernelscope.results.statistics import RowFigures, stats_frame

        figures, self._figures = self._figures or RowFigures(self.launch), None
        return stats_frame(self.rows, figures)

    def _model(self, progress: Callable[[int, int], None]) -> None:
        """Do the slow part of ``stats`` now, with progress in rows."""
        for done, row in enumerate(self.rows, 1):
            if self._figures:
                self._figures.of(row)
                progress(done, len(self.rows))

    @property
    def swept(self) -> tuple[str, ...]:
        """The swept macros, each of which is a column of ``stats``."""
        return tuple(dict.fromkeys(name for entry in self.entries for name, _ in entry.variant.values))

    @property
    def ok(self) -> bool:
        """Whether every kernel built on every device."""
        return all(row.outcome.status == "ok" for row in self.rows)

    def row(self, kernel: str, device: str, variant: VariantName = None) -> Row:
        """One row. A variant is its label, a dict of macros, or the one macro's value; by default the first."""
        rows = [row for row in self.rows if row.kernel == kernel]
        if not rows:
            raise _absent("kernel", kernel, [row.kernel for row in self.rows])
        on_device = [row for row in rows if row.entry.device == device]
        on_device = on_device or [row for row in rows if row.entry.build.device == find_device(device)]
        if not on_device:
            raise _absent("device", device, [row.entry.device for row in rows])
        for row in on_device:
            if row.entry.variant.is_named(variant):
                return row
        raise _absent("variant", variant, [row.entry.variant.label for row in on_device])

    def listing(self, kernel: str, device: str, variant: VariantName = None) -> Listing:
        """The ISA of one kernel; its ``instructions`` are a DataFrame. Arguments are as for :meth:`row`."""
        outcome = self.row(kernel, device, variant).outcome
        if listing := outcome.listing():
            return listing
        raise ArgumentError(f"{kernel} has no listing for {device} ({outcome.status}): {outcome.message}")

    @cached_property
    def findings(self) -> pd.DataFrame:
        """What the kernels' author would want to know: faults first, then by ``gain``, the likely speed-up."""
        from kernelscope.studies.findings.table import findings_frame

        return findings_frame(self)

    def charges(self, kernel: str, device: str, variant: VariantName = None) -> pd.DataFrame:
        """One listing's instructions, charged to source lines, inlined functions and builtins."""
        from kernelscope.studies.comparing.charges import charges_frame

        return charges_frame(self, self.row(kernel, device, variant), self.listing(kernel, device, variant))

    def compare(self, baseline: VariantName = None, across: str | None = None) -> "Comparison":
        """Hold the variants, or else the kernels or devices, against one of them; by default the first.

        ``across`` is ``"variant"``, ``"kernel"`` or ``"device"``.
        """
        from kernelscope.studies.comparing.comparison import compare_within

        return compare_within(self, baseline, across)

    def split(self, whole: str | None = None, parts: "Parts | None" = None) -> "Split":
        """Time a kernel, called once for each part, against those parts. Left out, they are found in the source.

        ``parts`` is a list of kernels, or a dict of the arguments that each stands for: ``{"fold3": {"adds": 3}}``.
        """
        from kernelscope.studies.comparing.splits import split

        return split(self, whole, parts)

    def advise(
        self, kernel: str | None = None, device: str | None = None, variant: VariantName = None, **settings: Any
    ) -> "Advice":
        """Build candidate fixes and keep those that gain. ``settings`` are ``executor``, ``timeout``, ``progress``."""
        from kernelscope.studies.fixes.advice import advise

        return advise(self, kernel, device, variant, **settings)

    def classic(self) -> pd.DataFrame:
        """The rows of ``stats`` under Stream KernelAnalyzer's column names, by its arithmetic."""
        from kernelscope.analysis.classic import classic_frame

        return classic_frame(self.rows)

    def require(self, condition: str) -> None:
        """Raise RequirementError unless every row meets a condition such as ``scratch_bytes == 0 and vgprs < 40``."""
        from kernelscope.results.conditions import Condition

        Condition(condition, self.swept).enforce(self.stats)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the whole report to a file that :func:`kernelscope.load` opens, with or without compilers."""
        from kernelscope.formats.saved.archive import write_report

        write_report(self, Path(path))

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One HTML page that needs no network. It is also written to ``path``, if that is given."""
        from kernelscope.views.page import document

        return write_text(path, document([self]))

    def to_csv(self, path: str | os.PathLike[str] | None = None, layout: Literal["ska", "rga"] | None = None) -> str:
        """``stats`` as CSV, or the layout of SKA or RGA. It is also written to ``path``, if that is given."""
        from kernelscope.formats.rows import records, to_csv
        from kernelscope.formats.vendor_csv import export_csv

        return write_text(path, export_csv(self, layout) if layout else to_csv(records({"": self}, name_files=False)))

    def simulate(
        self,
        kernel: str,
        device: str,
        args: Mapping[str, Any],
        global_size: Size,
        local_size: Size | None = None,
        variant: VariantName = None,
        **settings: Any,
    ) -> "Simulation":
        """Execute a kernel's TeraScale ISA on arguments given by name, and return its outputs and profile.

        ``settings`` are those of :func:`kernelscope.execution.terascale.simulate`.
        """
        from kernelscope.execution.terascale import simulate

        row, listing = self.row(kernel, device, variant), self.listing(kernel, device, variant)
        return simulate(row, listing, args, global_size, local_size, **settings)

    def measure(
        self,
        kernel: "Kernels",
        args: Mapping[str, Any],
        global_size: "Sizes | None" = None,
        local_size: "Sizes | None" = None,
        **settings: Any,
    ) -> "Measurement":
        """Time every variant on a real OpenCL device, and check its outputs. Returns a DataFrame.

        ``kernel`` is a name, a list of names or :class:`Step` to launch in turn, or a dict of those to compare.
        ``settings`` are ``device``, ``reference``, ``outputs``, ``tolerance``, ``repeats`` and ``timeout``.
        """
        from kernelscope.studies.measuring.runner import measure

        return measure(self, kernel, args, global_size, local_size, **settings)

    def __repr__(self) -> str:
        built = sum(row.outcome.status == "ok" for row in self.rows)
        return f"<Report: {built} of {len(self.rows)} kernel builds succeeded>"

    def _ipython_display_(self) -> Any:
        return import_module("kernelscope.views.notebook").show(self)


def _absent(what: str, wanted: object, present: Sequence[str | None]) -> ArgumentError:
    names = "; ".join(list(dict.fromkeys(name for name in present if name))[:20])
    return ArgumentError(f"The report has no {what} {wanted!r}. It has: {names}.")
