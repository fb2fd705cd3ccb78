"""The results under the column names of Stream KernelAnalyzer."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from kernelscope.analysis.classic import classic_estimate
from kernelscope.results.kernel import KernelResult

# Each title, with the figure behind it and its type.
CLASSIC_COLUMNS = {
    "Name": ("device", "string"),
    "GPR": ("vgprs", "Int64"),
    "Scratch Reg": ("scratch_regs", "Int64"),
    "Min": ("min_cycles", "Float64"),
    "Max": ("max_cycles", "Float64"),
    "Avg": ("avg_cycles", "Float64"),
    "ALU": ("alu", "Int64"),
    "Fetch": ("fetch", "Int64"),
    "Write": ("write", "Int64"),
    "Est Cycles": ("est_cycles", "Float64"),
    "ALU:Fetch": ("alu_fetch", "Float64"),
    "BottleNeck": ("bottleneck", "string"),
    "Threads\\Clock": ("threads_per_clock", "Float64"),
    "Throughput": ("throughput", "Float64"),
}


def classic_frame(rows: Sequence[KernelResult]) -> pd.DataFrame:
    """The rows of ``stats`` under SKA's titles, unrounded. ``basis`` says what each estimate rests on."""
    records = [_record(row) for row in rows]
    columns = CLASSIC_COLUMNS | {name: (name, "string") for name in ("kernel", "variant", "basis")}
    data: dict[str, Any] = {
        title: pd.Series([record.get(figure) for record in records], dtype=dtype)
        for title, (figure, dtype) in columns.items()
    }
    return pd.DataFrame(data)


def _record(row: KernelResult) -> dict[str, Any]:
    record: dict[str, Any] = {**row.keys}
    listing = row.outcome.listing()
    if listing is None:
        return record | {"basis": f"not built: {row.outcome.status}"}
    record |= {name: getattr(listing.figures, name) for name in ("vgprs", "scratch_regs", "alu", "fetch", "write")}
    if not listing.code:
        return record | listing.quoted | {"basis": f"as printed by {row.entry.result.compiler}"}
    if listing.partial:
        return record | {"basis": "no estimate: the listing is partial"}
    return record | classic_estimate(listing, row.build.device)
