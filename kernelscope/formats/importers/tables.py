"""Statistics tables of SKA, GPU ShaderAnalyzer, KernelAnalyzer2, CodeXL and RGA."""

import dataclasses
import re
from collections.abc import Sequence
from functools import partial

import msgspec

from kernelscope.formats.importers.found import SPILLED_REGISTERS, UNNAMED, FoundKernel
from kernelscope.formats.importers.limits import with_limits
from kernelscope.formats.importers.table_cells import Cell
from kernelscope.formats.importers.table_syntax import SHADER_ANALYZER_WIDTH, TableRow, read_rows
from kernelscope.records.listing import Figures, Listing, Signature

_NAMES = ("device", "kernel", "variant")
_REQUIRED = ("required_x", "required_y", "required_z")
_SPILLS = ("vgpr_spills", "sgpr_spills")
_MODELLED = ("est_cycles", "bottleneck", "throughput")
_OWN = re.compile(r"\u00b7 kernelscope \d|\bsource_hash\b|  (?:Scratch|LDS) B  ")
_NO_HEADER = "The table has no header, so its columns are inferred from their number and types."
_ESTIMATES = (
    "Cycles, bottleneck and throughput are the estimates that {tool} printed. They ignore memory and loop trips, "
    "so set them beside classic() of a fresh build, not beside its stats."
)


def read_tables(text: str) -> list[FoundKernel]:
    if _OWN.search(text):
        return [_kernel(row, "kernelscope") for row in _own_rows(list(read_rows(text, is_intact=True)))]
    return [_kernel(row, _tool(row)) for row in read_rows(text)]


def _own_rows(rows: Sequence[TableRow]) -> list[TableRow]:
    """Without the model's estimates. Text has several tables, whose columns are put together again.

    One with no kernels has what all the rows of a card share.
    """
    whole: list[TableRow] = []
    latest: dict[tuple[Cell | None, ...], TableRow] = {}
    for last, row in zip([None, *rows], rows, strict=False):
        if last and "kernel" in row.values.keys() - last.values.keys():  # the next file's report
            latest.clear()
        values = {name: value for name, value in row.values.items() if name not in _MODELLED}
        names = tuple(values.get(name) for name in _NAMES)
        if "kernel" not in values and (built := [x for key, x in latest.items() if key[0] == names[0]]):
            for each in built:
                each.values.update(values | each.values)
        elif (earlier := latest.get(names)) and (earlier.values.keys() & values.keys()) <= set(_NAMES):
            earlier.values.update(values)
        else:
            whole.append(dataclasses.replace(row, values=values))
            latest[names] = whole[-1]
    return whole


def _kernel(row: TableRow, tool: str) -> FoundKernel:
    values = row.values
    own = {name: value for name, value in values.items() if name in Figures.__struct_fields__}
    quoted = {name: value for name, value in values.items() if name not in (*own, *_NAMES, *_REQUIRED)}
    notes = [] if row.titles else [_NO_HEADER]
    if values.keys() & {"est_cycles", "throughput"}:
        notes.append(_ESTIMATES.format(tool=tool))
    if spills := [int(values[name]) for name in _SPILLS if name in values]:
        own["spill_stores"] = sum(spills)
        notes += [SPILLED_REGISTERS] if any(spills) else []
    required = None
    if "required_x" in values:
        x, y, z = (int(values.get(name, 1)) for name in _REQUIRED)
        required = (x, y, z)
        own.setdefault("work_group_size", x * y * z)
    listing = Listing(
        Signature(UNNAMED, required_size=required), msgspec.convert(own, Figures), notes=tuple(notes), quoted=quoted
    )
    name = str(values.get("kernel", "")) or row.caption
    if name and values.get("variant", "default") != "default":
        name = f"{name} [{values['variant']}]"
    return FoundKernel(
        tool,
        partial(with_limits, listing),
        name,
        str(values.get("device", "")) or None,
        failure=None if own or quoted else f"{tool} has no figures for this device: the kernel did not build for it.",
    )


def _tool(row: TableRow) -> str:
    titles = " ".join(row.titles).lower().replace("_", "")
    if "pixels" in titles or (not row.titles and row.width == SHADER_ANALYZER_WIDTH):
        return "GPU ShaderAnalyzer"
    if "scratchmem" in titles or "spills" in titles:
        return "Radeon GPU Analyzer"
    if any(word in titles for word in ("used", "code", "isasize")):
        return "CodeXL"
    return "KernelAnalyzer2" if "vgprs" in titles else "Stream KernelAnalyzer"
