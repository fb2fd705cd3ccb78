"""Findings about launches that leave the card idle: too few work-groups, a costly last round, or tiny groups."""

import math
from collections.abc import Iterator
from dataclasses import replace

from msgspec import structs

from kernelscope.analysis.cost import Estimate, estimate
from kernelscope.analysis.cost.schedule import DISPATCH
from kernelscope.records.launch import Launch
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.gains import gain_from_filling
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.traces import is_group_given
from kernelscope.studies.findings.wording import UNTRIED

_COSTLY = 1.15
_USUAL_GROUP = 256  # work-items, which every card allows
_MOSTLY_FULL = 0.75  # of the lanes of a group's wavefronts


def small_launch(result: KernelResult) -> Iterator[Note]:
    if not (whole := result.estimate) or not whole.scenario.sized:
        return
    groups, units = whole.scenario.grid.group_count, whole.timing.compute_units
    gain, room = gain_from_filling(whole), round(whole.occupancy.groups * units)
    if groups >= units and gain < _COSTLY:
        return
    start = f"The launch has {groups:,} work-group{'s' * (groups > 1)}"
    remedy = "The same work in more work-groups, each with less of it, would reach the whole card."
    if groups < units:
        cause = f"{start} for the card's {units} compute units, so {units - groups} of them are idle."
    elif groups > room:
        cause = f"{start}, and the card holds {room:,} at once, so the last of {math.ceil(groups / room)} rounds"
        cause += f" has only {(groups - 1) % room + 1:,}."
        remedy = f"A multiple of {room:,} work-groups, or many more that each do less, would end more evenly."
    elif math.ceil(groups / units) * units >= _COSTLY * groups:
        cause = f"{start} for {units} compute units, so all wait for those that get {math.ceil(groups / units)}."
    else:
        cause = f"{start}, and the card could hold {room:,}. That leaves little other work to run while one waits."
    if whole.seconds and 2 * whole.overhead_seconds > whole.seconds:
        cause += f" Launching takes {whole.overhead_seconds / whole.seconds:.0%} of the time."
        remedy = "Only more work in each launch can change that."
    yield Note("small-launch", cause, result.listing.signature.line, gain, remedy=remedy)


def small_group(result: KernelResult) -> Iterator[Note]:
    if not (is_group_given(result) or result.build.work_group_size) or not (whole := result.estimate):
        return
    size, scenario = whole.scenario.grid.group_size, whole.scenario
    lanes = scenario.group_waves * scenario.wavefront
    is_partial = size <= _MOSTLY_FULL * lanes
    if 2 * size > _USUAL_GROUP or not (is_partial or whole.bottleneck == DISPATCH):
        return
    gain = _gain_from_larger_groups(result, whole)
    if result.accuracy.verdict(gain) != "faster" if gain else not is_partial:
        return
    cause = f"Starting work-groups of only {size} work-items takes longer than running them."
    if is_partial:
        cause = f"A work-group of {size} leaves {lanes - size} of the {lanes} lanes of its wavefronts idle."
    remedy = f"Larger groups, in multiples of {scenario.wavefront}, avoid that if the kernel allows them: {UNTRIED}"
    yield Note("small-group", cause, result.listing.signature.line, gain, "size", remedy)


def _gain_from_larger_groups(result: KernelResult, whole: Estimate) -> float | None:
    """None for a kernel whose work-items cooperate, as the size of its groups is then part of the algorithm."""
    listing, grid = result.listing, whole.scenario.grid
    if not listing.facts or listing.facts.barriers or whole.occupancy.local_bytes:
        return None
    local = list(grid.local_size[: grid.dimensions])
    for axis in range(len(local)):
        while 2 * math.prod(local) <= _USUAL_GROUP and grid.global_size[axis] >= 2 * local[axis]:
            local[axis] *= 2
    launch = replace(result.launch or Launch(), local_size=tuple(local))
    required = structs.replace(listing.signature, required_size=(*local, 1, 1)[:3])
    larger = estimate(structs.replace(listing, signature=required), result.build.device, launch, result.variant)
    before = result.without_profile().estimate
    return max(larger.throughput / before.throughput, 1) if larger and before else None
