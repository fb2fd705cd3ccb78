"""The statistics table of a report."""

from collections.abc import Hashable, Sequence
from typing import Any

import pandas as pd
from msgspec import structs

from kernelscope.analysis.cost import estimate_columns, estimate_row
from kernelscope.analysis.occupancy import local_argument_bytes, occupancy_of
from kernelscope.columns import COLUMNS
from kernelscope.launch import Launch
from kernelscope.provenance import options_text
from kernelscope.report import Row
from kernelscope.settings import local_size_of


def stats_frame(rows: Sequence[Row], launch: Launch | None) -> pd.DataFrame:
    keys = [_what_decides(row, launch) for row in rows]
    figures = {key: _figures(row, launch) for key, row in dict(zip(keys, rows, strict=True)).items()}
    records = [_labels(row) | figures[key] for key, row in zip(keys, rows, strict=True)]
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
