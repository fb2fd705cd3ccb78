"""The record that a report leaves in a notebook's output, from which it can be built and checked again."""

from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

from kernelscope import __version__
from kernelscope.columns import COLUMNS
from kernelscope.listing import Record
from kernelscope.report import Report
from kernelscope.saving.plans import Plan

MIME_TYPE = "application/vnd.kernelscope.record"
FORMAT = 1

_LABELS = ("kernel", "device", "variant", "status", "compiler", "source_hash", "options")
_DIGITS = 6


class Table(Record, frozen=True):
    """The figures of ``stats``, by column. A column that has one value throughout states it once."""

    rows: int
    columns: dict[str, list[Any]]

    @staticmethod
    def of(report: Report) -> "Table":
        stats, columns = report.stats, {}
        for name, column in COLUMNS.items():
            if name in _LABELS or (column.dtype != "string" and column.origin in ("compiler", "model")):
                values = [None if value is pd.NA else _rounded(value) for value in stats[name].tolist()]
                columns[name] = values[:1] if len(set(values)) == 1 else values
        return Table(len(stats), columns)

    def by_row(self) -> dict[tuple[str, str, str], dict[str, Any]]:
        """Each row, under its kernel, device and variant."""
        rows = ({name: values[row % len(values)] for name, values in self.columns.items()} for row in range(self.rows))
        return {(row["kernel"], row["device"], row["variant"]): row for row in rows}


class NotebookRecord(Record, frozen=True):
    format: int
    kernelscope: str
    plan: Plan
    table: Table


def record_of(report: Report) -> dict[str, str]:
    """What to add to the report's output, by MIME type. Nothing for an import, which cannot be built again."""
    if any(entry.result.imported_from for entry in report.entries):
        return {}
    plan = Plan.of(report.entries, report.launch, Path.cwd())
    # As one string, since a notebook file would give each number of a JSON value a line of its own.
    return {MIME_TYPE: msgspec.json.encode(NotebookRecord(FORMAT, __version__, plan, Table.of(report))).decode()}


def _rounded(value: Any) -> Any:
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value
