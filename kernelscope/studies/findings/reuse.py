"""The finding about data that a work-group loads from global memory many times."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from kernelscope.analysis.cost import Estimate
from kernelscope.analysis.cost.demands import FETCH
from kernelscope.analysis.cost.scenario import Scenario
from kernelscope.analysis.cost.streams import Stream
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.gains import gain_from_registers, gain_from_staging
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.traces import (
    Traced,
    assumed_group,
    buffer_name,
    is_group_given,
    scenario_for,
    traced,
    walked,
)
from kernelscope.studies.findings.wording import listed, rounded

_MANY_TIMES = 4  # loads of one element by a group
_MANY_LOADS = 8  # from one buffer by a work-item
_COSTLY = 1.2  # the gain if the repeats were free
_NOTICEABLE = 1.03  # the gain of a tile
_BUSY = 1 / 3  # the share of the time for which the repeats occupy their pipe


def no_reuse(result: KernelResult) -> Iterator[Note]:
    """One finding for a kernel, as a tile of one buffer seldom pays without a tile of the other."""
    if not (loads := _candidates(result)):
        return
    seen, estimate = traced(result), result.estimate
    at_best = {index: 1 / seen.scenario.grid.group_size for indices in loads.values() for index in indices}
    if estimate and not _is_costly(estimate, at_best):  # which spares a walk
        return
    scenario = _with_tiles(result)
    times = {name: count for name, count in _repeats(result, scenario, loads).items() if count >= _MANY_TIMES}
    shares = {index: 1 / count for name, count in times.items() for index in loads[name]}
    if not shares or (estimate and not _is_costly(estimate, shares)):
        return
    gain = gain_from_staging(estimate, shares)
    counts = listed(f"of {name} about {rounded(count)} times" for name, count in times.items())
    cause = f"A work-group loads each element {counts}. Even where a cache has it, each load takes its turn."
    cause += assumed_group(result, scenario)
    remedy = "A tile in local memory is loaded once for the group, and the gain is that of such a tile."
    if gain and result.accuracy.verdict(gain) != "faster":
        remedy = (
            "A tile in local memory would gain little here, as it is loaded from as often. There are fewer loads only "
            "if a work-item has several outputs, and keeps what they share in registers."
        )
    line = seen.accesses[max(shares, key=seen.by_wave)].line
    yield Note("no-reuse", cause, line, gain, " ".join(times), remedy)


def _is_costly(estimate: Estimate, shares: Mapping[int, float]) -> bool:
    """The gain leaves the arithmetic of the addresses, so where that takes as long, the pipe's load tells."""
    if (gain_from_registers(estimate, shares) or 1) >= _COSTLY:
        return True
    fetching = estimate.breakdown.get(FETCH, 0) * estimate.throughput * 1e6
    own = [at for at, each in estimate.transfers.items() if each.access in shares]
    share = float(estimate.executions[own].sum()) / max(estimate.counts["fetch"] + estimate.counts["write"], 1)
    return fetching * share >= _BUSY and (gain_from_staging(estimate, shares) or 1) >= _NOTICEABLE


def _with_tiles(result: KernelResult) -> Scenario:
    """The model takes a group of unknown shape for a row, which shares nothing with the rows beside it."""
    scenario = scenario_for(result)
    grid, side = scenario.grid, math.isqrt(scenario.grid.group_size)
    if is_group_given(result) or min(grid.global_size[:2]) < side:
        return scenario
    return replace(scenario, grid=replace(grid, local_size=(grid.group_size // side, side, 1)))


def _candidates(result: KernelResult) -> dict[str, list[int]]:
    """By buffer: loads of what the kernel does not write, at addresses that data has no say in."""
    facts = result.facts
    written = {buffer_name(each) for each in facts.accesses if each.store}
    loads: defaultdict[str, list[int]] = defaultdict(list)
    for index, access in enumerate(facts.accesses):
        is_plain = access.space == "global" and not (access.volatile or facts.nodes[access.address].on_data)
        if is_plain and access.buffer and access.buffer not in written:
            loads[access.buffer].append(index)
    names = {each.name for each in result.listing.signature.arguments}
    if not facts.loops:
        loads = defaultdict(list, {name: each for name, each in loads.items() if len(each) >= _MANY_LOADS})
    return {
        name: indices
        for name, indices in loads.items()
        if name in names and sum(map(traced(result).by_item, indices)) >= _MANY_LOADS
    }


def _repeats(result: KernelResult, scenario: Scenario, loads: dict[str, list[int]]) -> dict[str, float]:
    """A run does not count what one group touches, so it comes from a walk of the same launch."""
    seen = traced(result)
    seen = walked(result, scenario) if seen.trace.profile or seen.scenario.grid != scenario.grid else seen
    times = {name: _times(seen, indices) for name, indices in loads.items()}
    missing = {
        each for name in loads if times[name] >= _MANY_TIMES for at in loads[name] for each in seen.missing_in(at)
    }
    if not missing:
        return times
    # The model takes missing arguments to be small, or all the same. As pitches, they then make rows overlap.
    least = max(scenario.grid.global_size[0], scenario.assumed_trips)
    wide = {name: round(least * math.sqrt(place)) for place, name in enumerate(sorted(missing), 1)}
    again = walked(result, replace(scenario, scalars={**scenario.scalars, **wide}))
    return {name: min(times[name], _times(again, indices)) for name, indices in loads.items()}


def _times(seen: Traced, indices: Sequence[int]) -> float:
    """The bytes that a group's work-items load, as a multiple of those in the sectors that they touch."""
    # What a loop loads again from one address is a matter for a register.
    steps = {index: seen.trace.footprints[index].steps for index in indices}
    indices = [index for index in indices if not steps[index] or any(steps[index].values())]
    by_loop: defaultdict[int | None, list[int]] = defaultdict(list)
    for index in indices:
        by_loop[seen.trace.facts.blocks[seen.accesses[index].block].loop].append(index)
    made = ({at: request for at in members if (request := seen.requests[at])} for members in by_loop.values())
    distinct = sum(Stream(seen.trace, members, seen.machine).distinct for members in made if members)
    loaded = sum(seen.by_item(index) * seen.accesses[index].bytes for index in indices)
    return loaded * seen.scenario.grid.group_size / distinct if distinct else 0
