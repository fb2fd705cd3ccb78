"""The record that a report leaves in a notebook's output, from which it can be built and checked again."""

import base64
import functools
import zlib
from pathlib import Path
from typing import Any

import msgspec

from kernelscope.formats.saved.allowance import MAX_VALUES, Allowance
from kernelscope.formats.saved.plans import BuildPlan
from kernelscope.formats.saved.recorded_files import RecordedFile, recorded_files
from kernelscope.formats.saved.recorded_profiles import RecordedProfile, recorded_profiles, with_profiles
from kernelscope.records.base import Record
from kernelscope.results.collection import Results
from kernelscope.results.columns import COLUMNS
from kernelscope.version import __version__

MIME_TYPE = "application/vnd.kernelscope.record"
FORMAT = 1

_LABELS = ("kernel", "device", "variant", "status", "compiler", "source_hash", "options")
_DIGITS = 6
_PLAIN_BYTES, _PROFILE_BYTES, _MAX_BYTES = 100_000, 300_000, 500_000


class FigureTable(Record, frozen=True):
    """The figures of ``stats``, by column. A column that has one value throughout states it once."""

    rows: int
    columns: dict[str, list[Any]]
    is_sample: bool = False
    """Whether the report had more rows than an output has room for, so that some are left out."""

    def check(self) -> None:
        """Raise ValueError unless it is one that :meth:`of` could have made."""
        if missing := [name for name in _LABELS if name not in self.columns]:
            raise ValueError(f"its table has no column {missing[0]}")
        lengths = set(map(len, self.columns.values()))
        if lengths - {1} != {self.rows} - {1} or not 0 < self.rows * len(self.columns) <= MAX_VALUES:
            raise ValueError(f"its table cannot have {self.rows:,} rows")
        if not self.columns.keys() - _LABELS:
            raise ValueError("its table has no figures")
        msgspec.convert(self.columns, dict[str, list[float | str | None]])
        msgspec.convert([self.columns["device"], self.columns["variant"]], list[list[str]])
        msgspec.convert(self.columns["kernel"], list[str | None])

    @staticmethod
    def of(report: Results, every: int = 1) -> "FigureTable":
        rows, columns = report.rows[::every], {}
        for name, column in COLUMNS.items():
            if name in _LABELS or (column.dtype != "string" and column.origin in ("compiler", "model")):
                values = [_rounded(row.figures[name]) for row in rows]
                columns[name] = values[:1] if len(set(values)) == 1 else values
        return FigureTable(len(rows), columns, every > 1)

    def by_row(self) -> dict[tuple[str, str, str], dict[str, Any]]:
        """Each row, under its kernel, device and variant."""
        rows = ({name: values[row % len(values)] for name, values in self.columns.items()} for row in range(self.rows))
        return {(row["kernel"], row["device"], row["variant"]): row for row in rows}


class NotebookRecord(Record, frozen=True):
    format: int
    kernelscope: str
    plan: BuildPlan
    table: FigureTable
    profiles: tuple[RecordedProfile, ...] = ()
    """What the table's estimates follow from. Where they are too large, it has those of no profile."""
    files: tuple[RecordedFile, ...] | None = None
    """The files that were read. The first release did not record them."""


def record_of(report: Results) -> dict[str, str]:
    """What to add to the report's output, by MIME type. Nothing for an import, which cannot be built again."""
    if any(entry.result.imported_from for entry in report.entries):
        return {}
    plan, every = BuildPlan.of(report.entries, report.launch, Path.cwd()), 1
    files = recorded_files(report.entries, Path.cwd())
    room = _MAX_BYTES + len(_encoded((plan.sources, files)))
    if (profiles := recorded_profiles(report)) and len(_encoded(profiles)) > _PROFILE_BYTES:
        report, profiles = Results(with_profiles(report.entries, ()), report.launch, uses_cache=report.uses_cache), ()
    record = functools.partial(NotebookRecord, FORMAT, __version__, plan, profiles=profiles, files=files)
    while len(text := _encoded(record(FigureTable.of(report, every)))) > room:
        if every >= len(report.rows):
            break
        every = 2 * every + 1
    return {MIME_TYPE: text}


def fields_of(text: str, allowance: Allowance | None = None) -> dict[str, Any]:
    """The JSON of a record of any format. Raises ValueError if it is damaged, or passes the allowance."""
    allowance = allowance or Allowance("the record")
    try:
        data = text.encode() if text.lstrip().startswith("{") else _inflated(base64.b64decode(text), allowance)
        return msgspec.json.decode(allowance.spend(data), type=dict)
    except (zlib.error, msgspec.MsgspecError, RecursionError) as error:
        raise ValueError(error) from None


def _inflated(packed: bytes, allowance: Allowance) -> bytes:
    inflater = zlib.decompressobj()
    data = inflater.decompress(packed, allowance.size + 1)
    allowance.check_size(len(data))
    if not inflater.eof:
        raise ValueError("it is cut short")
    return data


def _encoded(value: object) -> str:
    """One string, since a notebook file would give each number of a JSON value a line of its own."""
    data = msgspec.json.encode(value)
    return (data if len(data) <= _PLAIN_BYTES else base64.b64encode(zlib.compress(data))).decode()


def _rounded(value: Any) -> Any:
    return float(f"{value:.{_DIGITS}g}") if isinstance(value, float) else value
