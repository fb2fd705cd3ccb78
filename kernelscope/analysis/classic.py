"""Stream KernelAnalyzer's table, by its arithmetic, with the real constants of each card.

One of its cycles is the time in which the whole chip finishes as many work-items as it has ROPs.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import pandas as pd

from kernelscope.analysis.paths import measure_paths
from kernelscope.records.device import Device
from kernelscope.records.listing import Instruction, Listing

if TYPE_CHECKING:
    from kernelscope.api.report import Row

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
_ALU_BOUND, _FETCH_BOUND = "ALU Ops", "TEX"
_UNTIMED_CLAUSE = "VTX"  # fetches through the vertex cache were counted, but cost nothing


def classic_frame(rows: Sequence[Row]) -> pd.DataFrame:
    """The rows of ``stats`` under SKA's titles, unrounded. ``basis`` says what each estimate rests on."""
    records = [_record(row) for row in rows]
    columns = CLASSIC_COLUMNS | {name: (name, "string") for name in ("kernel", "variant", "basis")}
    data: dict[str, Any] = {
        title: pd.Series([record.get(figure) for record in records], dtype=dtype)
        for title, (figure, dtype) in columns.items()
    }
    return pd.DataFrame(data)


def _record(row: Row) -> dict[str, Any]:
    record: dict[str, Any] = {"device": row.entry.device, "kernel": row.kernel, "variant": row.entry.variant.label}
    listing = row.outcome.listing()
    if listing is None:
        return record | {"basis": f"not built: {row.outcome.status}"}
    record |= {name: getattr(listing.figures, name) for name in ("vgprs", "scratch_regs", "alu", "fetch", "write")}
    if not listing.code:
        return record | listing.quoted | {"basis": f"as printed by {row.entry.result.compiler}"}
    if listing.partial:
        return record | {"basis": "no estimate: the listing is partial"}
    return record | _estimate(listing, row.entry.build.device)


def _estimate(listing: Listing, device: Device) -> dict[str, Any]:
    if not (device.compute_units and device.lanes_per_unit and device.texture_units):
        return {"basis": "no estimate: name a card, whose units are known"}
    cores = device.compute_units * device.lanes_per_unit
    # In clocks of the whole chip for one work-item.
    alu = [count / cores for count in _bundles(listing.code)]
    fetch = [count / device.texture_units for count in _timed_fetches(listing.code)]
    paths = measure_paths(listing.code, [alu, fetch])
    alu_clocks, fetch_clocks = paths.mean
    clocks = max(paths.mean)
    if not clocks:
        return {"basis": "no estimate: no ALU work or fetches"}
    estimate: dict[str, Any] = {
        "alu_fetch": alu_clocks / fetch_clocks if fetch_clocks else None,
        "threads_per_clock": 1 / clocks,
        "throughput": device.clock_mhz / clocks if device.clock_mhz else None,
    }
    if device.rops:
        cycles = {"min": max(paths.cheapest), "max": max(paths.dearest), "avg": clocks, "est": clocks}
        estimate |= {f"{name}_cycles": value * device.rops for name, value in cycles.items()}
    # Sums of fractions carry noise, which must not decide a tie or how 14.625 is printed.
    estimate = {name: value and float(f"{value:.11g}") for name, value in estimate.items()}
    return estimate | {
        "bottleneck": _ALU_BOUND if (estimate["alu_fetch"] or bool(alu_clocks)) >= 1 else _FETCH_BOUND,
        "basis": "SKA's arithmetic" + (", each loop once" if paths.has_loops else ""),
    }


def _bundles(code: Sequence[Instruction]) -> list[int]:
    """1 for each instruction that starts an issue of ALU work."""
    before = [None, *(instruction.bundle for instruction in code)]
    return [
        int(instruction.kind == "alu" if instruction.bundle is None else instruction.bundle != previous)
        for instruction, previous in zip(code, before, strict=False)
    ]


def _timed_fetches(code: Sequence[Instruction]) -> list[int]:
    untimed = {instruction.clause for instruction in code if instruction.opcode == _UNTIMED_CLAUSE}
    return [int(instruction.kind == "fetch" and instruction.clause not in untimed) for instruction in code]
