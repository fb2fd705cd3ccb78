"""How much a build does, so that one which is fast because it leaves work out is not taken for a gain."""

import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from kernelscope.analysis.cost import Estimate
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.charges import builtin_calls
from kernelscope.targets.flops import flops_of

_ARITHMETIC_SHARE = 1 / 4  # hoisting and symmetry honestly save half
_DATA_SHARE = 0.45  # so does float in place of double
_IN_MEMORY = ("global", "constant")


@dataclass(frozen=True)
class Workload:
    """What a whole launch does by the model, or one work-item where the launch has no size."""

    flops: float
    own_flops: float
    """Those outside builtins, which a native function does not save."""
    loaded_bytes: float
    stored_bytes: float
    covered_bytes: float
    """Each byte of the buffers once, which tiling does not save."""
    largest_bytes: float
    """The same for the buffer that has the most."""
    own_bytes: float
    """What is loaded and stored outside builtins, which have tables."""


def work_of(row: KernelResult) -> Workload | None:
    if (estimate := row.estimate) is None:
        return None
    items, code = row.work_items or 1, estimate.listing.code
    flops = sum(estimate.flops.values())
    inside = (index for indices in builtin_calls(estimate.listing).values() for index in indices)
    builtin = sum(estimate.executions[at] * sum(flops_of(code[at].opcode, code[at].text).values()) for at in inside)
    accesses = [each for each in estimate.accesses if each.access.space in _IN_MEMORY]
    loaded, stored = (
        sum(x.executions * x.access.bytes for x in accesses if x.access.store is y) for y in (False, True)
    )
    covered, own = _covered(estimate), sum(x.executions * x.access.bytes for x in accesses if not x.access.builtin)
    amounts = flops, flops - builtin, loaded, stored, sum(covered), max(covered, default=0), own
    return Workload(*(float(items * each) for each in amounts))


def flops_in(row: KernelResult) -> float | None:
    """As ``Workload.flops``, from the figures alone."""
    return _total(row, "gflops")


def busiest(rows: Iterable[KernelResult]) -> KernelResult:
    return max(rows, key=lambda row: (flops_in(row) or 0, _total(row, "requested_gbs") or 0))


def shortfall(row: KernelResult, usual: Workload | None) -> str | None:
    """What completes "It does", if that is far less than ``usual``."""
    if usual is None:
        return None
    flops, moved = flops_in(row), _total(row, "requested_gbs")
    if flops is not None and flops * (1 - 1e-6) <= _ARITHMETIC_SHARE * usual.own_flops > 1e-6 * usual.flops:
        return f"{_share(flops / usual.flops)} of the arithmetic"
    if moved is not None and moved < _DATA_SHARE * usual.covered_bytes:
        return f"work on {_share(moved / usual.covered_bytes)} of the data"
    return None


def idleness(row: KernelResult, peer: KernelResult) -> str | None:
    """What completes "It does", if it has lost all of something that a peer does, as when its loop is dead code."""
    if flops_in(row) == 0 and flops_in(peer):
        return "none of the arithmetic"
    mine, theirs = row.figures, peer.figures
    if mine["write"] == 0 and theirs["write"] and not peer.scratch:
        return "no store"
    if mine["fetch"] == 0 and theirs["fetch"] and not peer.scratch and mine["alu"] <= theirs["alu"]:
        return "no load"
    return None


def _total(row: KernelResult, rate: str) -> float | None:
    billions, millions = row.figures[rate], row.figures["throughput"]
    return None if billions is None or not millions else float(1e3 * billions / millions * (row.work_items or 1))


def _covered(estimate: Estimate) -> list[float]:
    """Of each buffer, for each work-item. Addresses that come from data say nothing of a buffer's size."""
    if (trace := estimate.counted.trace) is None:
        return []
    spans: defaultdict[str | None, float] = defaultdict(float)
    moved: defaultdict[str | None, float] = defaultdict(float)
    for access, seen in zip(trace.facts.accesses, trace.footprints, strict=False):
        if access.space in _IN_MEMORY and seen.group_steps and math.isfinite(seen.lowest):
            spans[access.buffer] = max(spans[access.buffer], seen.highest + access.bytes - seen.lowest)
            moved[access.buffer] += float(trace.blocks[access.block, 0]) * access.bytes
    return [min(span / estimate.scenario.grid.items, moved[name]) for name, span in spans.items()]


def _share(share: float) -> str:
    return "none" if not share else "under 1%" if share < 0.01 else f"{share:.0%}"
