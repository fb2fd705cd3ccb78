"""The statistics table of a report."""

from collections.abc import Sequence
from typing import Any

import pandas as pd
from msgspec import structs

from kernelscope.analysis.cost import estimate_columns, estimate_row
from kernelscope.analysis.occupancy import local_argument_bytes, occupancy_of
from kernelscope.columns import COLUMNS
from kernelscope.launch import Launch
from kernelscope.provenance import options_text
from kernelscope.report import Row


def stats_frame(rows: Sequence[Row], launch: Launch | None) -> pd.DataFrame:
    records = [_record(row, launch) for row in rows]
    columns: dict[str, Any] = {
        name: pd.array([record.get(name) for record in records], column.dtype) for name, column in COLUMNS.items()
    }
    for macro in dict.fromkeys(name for row in rows for name, _ in row.entry.variant.values):
        if macro not in COLUMNS:
            columns[macro] = [dict(row.entry.variant.values).get(macro) for row in rows]
    return pd.DataFrame(columns)


def _record(row: Row, launch: Launch | None) -> dict[str, Any]:
    entry = row.entry
    record: dict[str, Any] = {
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
