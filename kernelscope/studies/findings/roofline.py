"""Tell a kernel that is near one of the card's peaks, with work that it cannot do without."""

from collections import defaultdict
from collections.abc import Sequence

from kernelscope.analysis.cost import Estimate
from kernelscope.analysis.cost.streams import bytes_within, span_of
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.attribution import busiest_line
from kernelscope.studies.findings.codes import NEAR_ROOFLINE
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.traces import Traced, traced

_NEAR = 2 / 3  # of a peak. A plain copy reaches 70 to 80% of the bandwidth
_LEAST_GAIN = 1.1  # that shows the kernel to be held back by something else


def with_roofline(result: KernelResult, notes: Sequence[Note]) -> list[Note]:
    """The findings of a row. Near its roofline, one that says so takes the place of those about speed."""
    if any(_holds_back(note) for note in notes) or not (near := _near_roofline(result)):
        return list(notes)
    return [*(note for note in notes if not note.is_about_speed), near]


def _holds_back(note: Note) -> bool:
    if note.code in ("invalid-launch", "facts-unknown"):
        return True
    return note.is_about_speed and (note.is_blatant or (note.gain or 1) >= _LEAST_GAIN)


def _near_roofline(result: KernelResult) -> Note | None:
    if not (estimate := result.estimate) or not estimate.counted.trace:
        return None
    rates, seen = estimate.utilisation, traced(result)
    if rates.bandwidth_share >= _NEAR and rates.requested_gbs:
        needed = min(_needed_bytes(seen) * estimate.throughput / 1e3, rates.memory_gbs)
        if (share := needed / rates.peak_gbs) >= _NEAR:
            said = f"moves the data that it needs at {needed:,.0f} GB/s, {share:.0%} of the card's peak bandwidth"
            return _note(result, said, share, "moving fewer bytes")
    shares = rates.shares_by_precision
    if max(shares.values(), default=0) < _NEAR:
        return None
    precision = max(shares, key=shares.__getitem__)
    share = shares[precision] * _own_share(result, estimate)
    if share < _NEAR or (precision == "double" and not _means_doubles(result)):
        return None
    rate = share * rates.peak_gflops[precision]
    said = f"does {rate:,.0f} GFLOP/s, {share:.0%} of the card's peak in {precision} precision"
    return _note(result, said, share, "fewer operations")


def _note(result: KernelResult, said: str, share: float, way: str) -> Note:
    left = f"can gain at most {1 / share:.2g}x" if share < 0.95 else "has next to nothing to gain"
    cause = f"By the model, the kernel {said}. Tuning {left}: more takes {way}."
    if not result.work_items:
        cause += " That is for a large launch, as no global size was given."
    line = result.listing.signature.line or busiest_line(result, range(len(result.listing.code)))
    return Note(NEAR_ROOFLINE, cause, line)


def _needed_bytes(seen: Traced) -> float:
    """For each work-item, if the launch read and wrote each byte that it asks for once. Scratch is not needed."""
    streams: defaultdict[object, list[int]] = defaultdict(list)
    for index, access in enumerate(seen.accesses):
        if access.space in ("global", "constant") and seen.requests[index]:
            streams[access.buffer, access.store].append(index)
    grid, total = seen.scenario.grid, 0.0
    for indices in streams.values():
        asked = sum(seen.by_wave(at) * request.useful_bytes for at in indices if (request := seen.requests[at]))
        if seen.trace.profile:
            counts = (each for index in indices for each in seen.trace.counts[index])
            span = bytes_within((each.lowest, each.highest + each.worst.bytes) for each in counts)
        else:
            span = span_of(seen.trace, indices)
        total += min(asked * seen.scenario.group_waves / grid.group_size, span / grid.items)
    return total


def _own_share(result: KernelResult, estimate: Estimate) -> float:
    """Of the arithmetic that runs, what is not inside the long routine of a builtin."""
    names = ("fma", "mad", "dot", "mix", "cross")
    routines = {call.place for call in result.facts.calls if call.builtin and call.name not in names}
    inside = [at for at, each in enumerate(result.listing.code) if each.frames and each.frames[0] in routines]
    return sum(estimate.without(inside).flops.values()) / sum(estimate.flops.values())


def _means_doubles(result: KernelResult) -> bool:
    return any(each.role in ("data", "variable") and not each.builtin for each in result.facts.doubles)
