"""Stream KernelAnalyzer's table, by its arithmetic, with the real constants of each card.

One of its cycles is the time in which the whole chip finishes as many work-items as it has ROPs.
"""

from collections.abc import Sequence
from typing import Any

from kernelscope.analysis.paths import measure_paths
from kernelscope.records.device import Device
from kernelscope.records.listing import Instruction, Listing
from kernelscope.targets.architecture import IsaSyntax, syntax_of

_ALU_BOUND, _FETCH_BOUND = "ALU Ops", "TEX"


def classic_estimate(listing: Listing, device: Device) -> dict[str, Any]:
    """SKA's modelled figures, and the ``basis`` that they rest on."""
    if not (device.compute_units and device.lanes_per_unit and device.texture_units):
        return {"basis": "no estimate: name a card, whose units are known"}
    syntax = syntax_of(device.target)
    cores = device.compute_units * device.lanes_per_unit
    # In clocks of the whole chip for one work-item.
    alu = [count / cores for count in _bundles(listing.code)]
    fetch = [count / device.texture_units for count in _timed_fetches(listing.code, syntax)]
    paths = measure_paths(listing.code, [alu, fetch], syntax)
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
        cycles = {"min": max(paths.cheapest), "max": max(paths.most_expensive), "avg": clocks, "est": clocks}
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


def _timed_fetches(code: Sequence[Instruction], syntax: IsaSyntax) -> list[int]:
    untimed = {instruction.clause for instruction in code if instruction.opcode in syntax.untimed_clauses}
    return [int(instruction.kind == "fetch" and instruction.clause not in untimed) for instruction in code]
