"""The statistics table of a report."""

import contextlib
from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd
from msgspec import structs

from kernelscope.analysis.cost import estimate_columns, estimate_row
from kernelscope.analysis.occupancy import local_argument_bytes, occupancy_of
from kernelscope.api.report import Entry, Row
from kernelscope.compiling.variation import local_size_of
from kernelscope.records.launch import Launch
from kernelscope.records.provenance import options_text
from kernelscope.results.columns import COLUMNS


class RowFigures:
    """The figures of rows under one launch. Each is worked out once, which can be ahead of the table."""

    def __init__(self, launch: Launch | None) -> None:
        self._launch = launch
        self._known: dict[Hashable, dict[str, Any]] = {}

    def of(self, row: Row) -> dict[str, Any]:
        if (key := _what_decides(row, self._launch)) not in self._known:
            self._known[key] = _figures(row, self._launch)
        return self._known[key]

    def prepare(self, entry: Entry) -> None:
        """A failure here is left for the table to raise, so that it costs no build."""
        for outcome in entry.result.outcomes:
            with contextlib.suppress(Exception):
                self.of(Row(outcome.kernel, entry, outcome))


def stats_frame(rows: Sequence[Row], figures: RowFigures) -> pd.DataFrame:
    records = [_labels(row) | figures.of(row) for row in rows]
    columns: dict[str, Any] = {
        name: pd.array([record.get(name) for record in records], column.dtype) for name, column in COLUMNS.items()
    }
    for macro in dict.fromkeys(name for row in rows for name, _ in row.entry.variant.values):
        if macro not in COLUMNS:
            columns[macro] = [dict(row.entry.variant.values).get(macro) for row in rows]
    return pd.DataFrame(columns)


def _what_decides(row: Row, launch: Launch | None) -> Hashable:
    """Equal for rows with the same figures. Many variants leave a kernel's code as it was."""
    variant = row.entry.variant
    return row.outcome.packed, row.entry.build.device, variant if launch else local_size_of(None, variant)


def _labels(row: Row) -> dict[str, Any]:
    entry = row.entry
    return {
        "kernel": row.kernel,
        "device": entry.device,
        "variant": entry.variant.label,
        "status": row.outcome.status,
        "message": row.outcome.message,
        "max_lds_bytes": entry.build.device.lds_bytes,
        "compiler": entry.result.compiler,
        "options": options_text(entry.build.options) or None,
        "source_hash": entry.result.source_hash or None,
    }


def _figures(row: Row, launch: Launch | None) -> dict[str, Any]:
    entry, record = row.entry, dict[str, Any]()
    if listing := row.outcome.listing():
        record |= structs.asdict(listing.figures)
        record |= zip(("required_x", "required_y", "required_z"), listing.signature.required_size or (), strict=False)
        if occupancy := occupancy_of(listing, launch, entry.variant):
            record |= {
                "waves": occupancy.waves,
                "occupancy": occupancy.fraction,
                "limiter": occupancy.limiter,
                "next_step": occupancy.next_step,
                "occupancy_note": occupancy.note,
            }
        if passed := local_argument_bytes(listing, launch, entry.variant):
            record["lds_bytes"] = (listing.figures.lds_bytes or 0) + passed
        record |= estimate_columns(estimate_row(row, launch))
        record |= listing.quoted
    return record
