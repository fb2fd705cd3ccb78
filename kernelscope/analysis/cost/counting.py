"""Count what a kernel executes, and the requests that it makes of memory."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from kernelscope.analysis.cost.layout import Layout, layout_of
from kernelscope.analysis.cost.recorded import Simulated, requests_of, slowest_trace, trace_of, unrecorded
from kernelscope.analysis.cost.requests import MemoryRequest, request_of
from kernelscope.analysis.cost.scenario import Assumption, Sample, Scenario
from kernelscope.analysis.cost.trace import Trace
from kernelscope.analysis.cost.walk import at_line, walk
from kernelscope.analysis.cost.weights import Weights
from kernelscope.records.listing import UNKNOWN_OPCODE, Listing
from kernelscope.records.profile import Profile
from kernelscope.targets.timing import Rate, Timing


@dataclass(frozen=True)
class Counted:
    """``runs`` has a row for each instruction: its executions by the mean work-item, and by the mean wavefront."""

    rates: Sequence[Rate]
    layout: Layout
    runs: NDArray[np.float64]
    trace: Trace | None
    requests: Sequence[MemoryRequest | None]
    assumptions: tuple[Assumption, ...]
    slowest: NDArray[np.float64] | None = None
    """From a run: the executions of each instruction by the slowest wavefront, as multiples of the mean one's."""


def count(
    listing: Listing,
    timing: Timing,
    scenario: Scenario,
    profile: Simulated | None,
    like: Counted | None = None,
    recorded: Profile | None = None,
) -> Counted:
    """``like`` is a count of the same listing in another scenario, which saves reading the code again."""
    rates = like.rates if like else _rates(listing, timing, scenario.wavefront)
    layout = like.layout if like else layout_of(listing.code, [rate.role for rate in rates])
    trace, requests, slowest = None, [], None
    if facts := listing.facts:
        if recorded:
            trace = trace_of(facts, scenario, recorded)
            requests = requests_of(trace, timing.machine)
            for assumption in unrecorded(listing, recorded):
                trace.assume(assumption)
        else:
            trace = walk(facts, Sample(scenario))
            visited = zip(facts.accesses, trace.footprints, strict=True)
            requests = [request_of(*each, timing.machine) for each in visited]
            for access, request in zip(facts.accesses, requests, strict=True):
                if request and access.atomic and facts.nodes[access.address].on_data:
                    text = f"The atomics{at_line(access.line)} are spread evenly over all that their index can be."
                    trace.assume(Assumption(f"{text} A profile shows how often they collide.", access.line))
        merged = {each.frames for each, rate in zip(listing.code, rates, strict=True) if rate.merges}
        for index, access in enumerate(trace.facts.accesses):
            if access.atomic and access.frames in merged and (request := requests[index]):
                requests[index] = replace(request, sharers=1)
    weights = Weights(listing, layout, scenario, trace, timing.machine.unrolls)
    runs = weights.by_instruction()
    if trace and recorded:
        most = Weights(listing, layout, scenario, slowest_trace(trace, recorded), timing.machine.unrolls)
        slowest = np.divide(most.by_instruction()[:, 1], runs[:, 1], out=np.zeros(len(runs)), where=runs[:, 1] > 0)
    if profile and profile.listing.code == listing.code:
        runs = np.column_stack([profile.executions, profile.wave_executions])
        left = tuple(trace.assumptions.values()) if trace and recorded else ()
        return Counted(rates, layout, runs, trace, requests, left, slowest)
    assumptions = [*(trace.assumptions.values() if trace else ()), *weights.assumptions]
    if not trace:
        assumptions.append(Assumption("With no IR to read, every access is coalesced and goes to memory."))
    if unknown := sorted({each.opcode for each in listing.code if each.kind == "unknown"}):
        assumptions.append(Assumption(f"Unknown instructions are taken to be slow: {', '.join(unknown[:5])}."))
    return Counted(rates, layout, runs, trace, requests, tuple(dict.fromkeys(assumptions)), slowest)


def _rates(listing: Listing, timing: Timing, wavefront: int) -> list[Rate]:
    opcodes = listing.opcodes
    return [timing.rate(each.opcode, opcodes.get(each.opcode, UNKNOWN_OPCODE), wavefront) for each in listing.code]
