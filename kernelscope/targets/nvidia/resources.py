"""How warps share a streaming multiprocessor (SM), by the rules of NVIDIA's occupancy calculator."""

import functools
import math
from pathlib import Path

from kernelscope.records.base import Record
from kernelscope.records.device import Device
from kernelscope.records.listing import RegisterFile, Residency
from kernelscope.records.tables import read_table
from kernelscope.targets.group_size import GroupSize

WARP, ADDRESSABLE_REGISTERS = 32, 255
REGISTERS_PER_LANE = 65536 // WARP
_GRANULE, _PARTITIONS = 8, 4


class _Resources(Record, frozen=True):
    processors: str
    max_warps: int
    max_blocks: int
    shared_kib: int
    shared_granule: int
    shared_reserved: int
    register_banks: int


@functools.cache
def _table() -> dict[str, _Resources]:
    rows = read_table(Path(__file__).with_suffix(".csv"), _Resources)
    return {name: row for row in rows for name in row.processors.split()}


def residency(device: Device, registers: int) -> Residency | None:
    """None for a processor that is newer than the table."""
    if (sm := _table().get(device.llvm_cpu.rstrip("af"))) is None:
        return None
    banks = sm.register_banks
    file = RegisterFile(
        "registers", "R", registers, REGISTERS_PER_LANE // banks, _GRANULE, ADDRESSABLE_REGISTERS, banks
    )
    return Residency(
        (file,),
        sm.max_warps,
        sm.max_blocks,
        lds_total=sm.shared_kib << 10,
        lds_granule=sm.shared_granule,
        lds_reserved=sm.shared_reserved,
        lds_limit=device.lds_bytes,
        unit="SM",
    )


def register_budget(size: GroupSize, cap: int | None) -> tuple[int, str]:
    """The registers that a work-item may have, and why."""
    warps = math.ceil(size.items / WARP / _PARTITIONS) * _PARTITIONS
    share = min(REGISTERS_PER_LANE // warps // _GRANULE * _GRANULE, ADDRESSABLE_REGISTERS)
    if cap and cap < share:
        return cap, "Set by -max-registers or -cl-nv-maxrregcount."
    if share == ADDRESSABLE_REGISTERS:
        return share, f"{size} leaves each work-item all the registers that it can address."
    return share, (
        f"{size} shares the {REGISTERS_PER_LANE * WARP} registers of one SM. "
        f"A group of 256 or fewer lifts the budget to {ADDRESSABLE_REGISTERS}."
    )
