"""The finding about a pitch that sends the resident work-groups to a few of the memory's channels."""

from collections.abc import Iterator

from kernelscope.analysis.cost.streams import streams_of
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.gains import gain_from_even_channels
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.traces import buffer_name, traced

_CROWDED = 2  # times its due share of the requests


def channel_conflict(result: KernelResult) -> Iterator[Note]:
    """Only where the pitch is known, and not one that the model made up. A run leaves the channels out."""
    if not (estimate := result.estimate) or not estimate.counted.trace or estimate.recorded:
        return
    machine, seen = estimate.timing.machine, traced(result)
    if not (estimate.scenario.sized and machine.channel_l2_bytes):
        return
    if result.accuracy.verdict(gain := gain_from_even_channels(estimate)) != "faster":
        return
    channels = round(machine.l2_bytes / machine.channel_l2_bytes)
    streams = streams_of(seen.trace, seen.requests, machine)
    shares = {each: each.busiest_channel(estimate.resident_groups, channels) for each in streams}
    worst = max(streams, key=lambda each: shares[each] * each.distinct)
    index = max(worst.members, key=seen.by_wave)
    is_made_up = seen.is_on_data(index) or seen.missing_in(index)
    if shares[worst] * channels < _CROWDED or is_made_up or seen.accesses[index].atomic:
        return
    name, direction = buffer_name(seen.accesses[index]), "store" if worst.store else "load"
    cause = (
        f"Of the {direction}s of {name} by the work-groups that run at once, {shares[worst]:.0%} go to one of the "
        f"memory's {channels} channels. These take {machine.channel_bytes} bytes each in turn, so addresses a multiple "
        f"of {channels * machine.channel_bytes:,} bytes apart meet in one."
    )
    remedy = "Another pitch spreads them, as does taking the tiles in a diagonal order."
    yield Note("channel-conflict", cause, seen.accesses[index].line, gain, f"{name} {direction}", remedy)
