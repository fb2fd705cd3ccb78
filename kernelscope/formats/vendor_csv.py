"""Write a Report in the CSV layouts of SKA and RGA, for scripts that read those."""

import csv
import io
from collections.abc import Iterable, Sequence
from decimal import ROUND_HALF_UP, Decimal
from typing import Any

import pandas as pd

from kernelscope.errors import ArgumentError
from kernelscope.formats.rows import as_cell
from kernelscope.records.variants import DEFAULT_LABEL
from kernelscope.results.classic import CLASSIC_COLUMNS, classic_frame
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult

LAYOUTS = ("ska", "rga")
_MISSING = "N/A"
_SKA_TITLES = {"Threads\\Clock": "%s\\Clock"}  # SKA never filled its format string in
_RGA_COLUMNS = {
    "DEVICE": "device",
    "SCRATCH_MEM": "scratch_bytes",
    "THREADS_PER_WORKGROUP": "work_group_size",
    "WAVEFRONT_SIZE": "wavefront",
    "AVAILABLE_LDS_BYTES": "max_lds_bytes",
    "USED_LDS_BYTES": "lds_bytes",
    "AVAILABLE_SGPRs": "max_sgprs",
    "USED_SGPRs": "sgprs",
    "SGPR_SPILLS": "sgpr_spills",
    "AVAILABLE_VGPRs": "max_vgprs",
    "USED_VGPRs": "vgprs",
    "VGPR_SPILLS": "vgpr_spills",
    "CL_WORKGROUP_X_DIMENSION": "required_x",
    "CL_WORKGROUP_Y_DIMENSION": "required_y",
    "CL_WORKGROUP_Z_DIMENSION": "required_z",
    "ISA_SIZE": "code_bytes",
}


def export_csv(report: Results, layout: str) -> str:
    """The text of a CSV file in the layout ``"ska"`` or ``"rga"``. An unknown figure is ``N/A``."""
    if layout not in LAYOUTS:
        raise ArgumentError(f"Unknown layout {layout!r}. Choose {' or '.join(LAYOUTS)}.")
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(_ska_rows(report) if layout == "ska" else _rga_rows(report))
    return text.getvalue()


def _ska_rows(report: Results) -> Iterable[Sequence[str]]:
    """A table for each kernel and variant, under a title if there are several."""
    tables = classic_frame(report.rows).groupby(["kernel", "variant"], sort=False, dropna=False)
    for index, ((kernel, variant), table) in enumerate(tables):
        if index:
            yield []
        if len(tables) > 1:
            yield [_cell(f"{kernel}:" if variant == DEFAULT_LABEL else f"{kernel} [{variant}]:")]
        yield [_SKA_TITLES.get(title, title) for title in CLASSIC_COLUMNS]
        for record in table.to_dict("records"):
            yield [_ska_cell(title, record[title]) for title in CLASSIC_COLUMNS]


def _ska_cell(title: str, value: Any) -> str:
    if pd.isna(value) or CLASSIC_COLUMNS[title][1] != "Float64":
        return _cell(value)
    step, unit = ("1", " M Threads\\Sec") if title == "Throughput" else ("0.01", "")
    return f"{Decimal(str(value)).quantize(Decimal(step), ROUND_HALF_UP)}{unit}"


def _rga_rows(report: Results) -> Iterable[Sequence[str]]:
    """RGA wrote a file for each kernel. Here several are told apart by two more columns, after its own."""
    several = len({(row.kernel, row.entry.variant) for row in report.rows}) > 1
    columns = _RGA_COLUMNS | ({"KERNEL": "kernel", "VARIANT": "variant"} if several else {})
    yield list(columns)
    for row in report.rows:
        figures = {**row.figures, **_rga_figures(row)}
        yield [_cell(figures.get(name)) for name in columns.values()]


def _rga_figures(row: KernelResult) -> dict[Any, Any]:
    listing = row.outcome.listing()
    if listing is None:
        return {}
    # In this layout 0 says that the kernel requires no size, which only a fresh build can know.
    unconstrained = not listing.signature.required_size and not row.entry.result.imported_from
    figures: dict[str, Any] = {f"required_{axis}": 0 for axis in "xyz" if unconstrained}
    if listing.code:
        scalar = sum(each.scratch == "spill" and "SGPR" in (each.scratch_label or "") for each in listing.code)
        vector = sum(each.scratch == "spill" for each in listing.code) - scalar
        figures |= {"vgpr_spills": vector, "sgpr_spills": None if listing.figures.sgprs is None else scalar}
    return figures | listing.quoted


def _cell(value: Any) -> str:
    return _MISSING if pd.isna(value) else str(as_cell(value))
