"""The finding about accesses that are side by side, but move too few bytes each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernelscope.analysis.cost.requests import WIDEST, WORD
from kernelscope.analysis.cost.schedule import DISPATCH
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.gains import gain_from_merging, gain_from_vectors
from kernelscope.studies.findings.note import MAX_EACH, Note
from kernelscope.studies.findings.traces import buffer_name, traced
from kernelscope.studies.findings.wording import shared_gain

_WORTHWHILE, _CLEAR = 1.1, 1.25
_MOSTLY = 0.5

_Streams = dict[tuple[str, bool], list[int]]
"""By buffer and by whether they store: accesses whose lanes together leave no gaps."""


def narrow_access(result: KernelResult) -> Iterator[Note]:
    accesses, streams = result.facts.accesses, _dense_streams(result)
    small = {key: each for key, each in streams.items() if abs(accesses[each[0]].stride or 0) < WORD}
    yield from _small_elements(result, small) if small else ()
    if result.estimate and result.estimate.bottleneck == DISPATCH and not small:
        yield from _single_words(
            result, {key: each for key, each in streams.items() if accesses[each[0]].stride == WORD}
        )
    if result.estimate:
        yield from _unmerged(result, {key: each for key, each in streams.items() if key not in small and each[1:]})


def _dense_streams(result: KernelResult) -> _Streams:
    found: defaultdict[tuple[str, bool, int], list[int]] = defaultdict(list)
    for index, each in enumerate(result.facts.accesses):
        if each.space == "global" and each.buffer and each.stride and not (each.atomic or each.volatile):
            found[buffer_name(each), each.store, abs(each.stride)].append(index)
    return {
        (name, store): indices
        for (name, store, stride), indices in found.items()
        if stride <= min(sum(result.facts.accesses[index].bytes for index in indices), WIDEST)
    }


def _small_elements(result: KernelResult, streams: _Streams) -> Iterator[Note]:
    """The gain is that of a word for each request, where there was a byte or two."""
    seen = traced(result)
    indices = [index for each in streams.values() for index in each]
    every = (index for index, each in enumerate(seen.accesses) if each.space == "global")
    if sum(map(seen.by_wave, indices)) <= _MOSTLY * sum(map(seen.by_wave, every)) * (not result.estimate):
        return
    gain = gain_from_vectors(result.estimate, indices, WORD // min(seen.accesses[index].bytes for index in indices))
    if (gain or _WORTHWHILE) < _WORTHWHILE:
        return
    for name, store, line, lines in _ranked(result, streams):
        size = seen.accesses[streams[name, store][0]].bytes
        cause = (
            f"A work-item {'stores' if store else 'loads'} {size} byte{'s' * (size > 1)} of {name} at a time, so a "
            f"wavefront's request moves {size * seen.scenario.wavefront} bytes, and costs as much as one of "
            f"{WORD * seen.scenario.wavefront}."
        )
        remedy = f"A work-item that takes {WORD // size} or more neighbouring elements can move them as one vector."
        topic = f"{name} {'store' if store else 'load'}"
        yield Note("narrow-access", cause + shared_gain(line, lines), line, gain, topic, remedy)


def _single_words(result: KernelResult, streams: _Streams) -> Iterator[Note]:
    """A word for each work-item is usual, and matters only where groups end as fast as they can be started."""
    estimate, indices = result.estimate, [index for each in streams.values() for index in each]
    ranked = list(_ranked(result, streams))
    if not (estimate and ranked) or result.facts.loops or max(map(traced(result).by_item, indices)) < _MOSTLY:
        return
    if 2 * estimate.overhead_seconds > (estimate.seconds or math.inf):
        return
    if (gain := gain_from_vectors(estimate, indices, WIDEST // WORD) or 1) < _CLEAR:
        return
    name, store, line, _ = ranked[0]
    verb = "store" if store else "load"
    cause = (
        f"A work-item {verb}s one word of {name} and does little else, so work-groups end sooner than the card can "
        "start others."
    )
    remedy = "A work-item that takes four neighbouring elements as one vector leaves a quarter of the groups."
    yield Note("narrow-access", cause, line, gain, f"{name} {verb}", remedy)


def _unmerged(result: KernelResult, streams: _Streams) -> Iterator[Note]:
    """A work-item's neighbouring elements, which the back end has left in instructions of their own."""
    if not (estimate := result.estimate) or not streams:
        return
    accesses, pieces = result.facts.accesses, dict[tuple[str, bool], int]()
    for key, indices in streams.items():
        widths = [each.width for each in estimate.transfers.values() if each.access in indices]
        size = max(
            max(accesses[index].bytes for index in indices), max(widths, default=0) * any(w > WORD for w in widths)
        )
        if (count := abs(accesses[indices[0]].stride or 0) // size) > 1 and len(widths) >= count:
            pieces[key] = count
    gain = gain_from_merging(estimate, [(streams[key], count) for key, count in pieces.items()]) if pieces else 1
    if gain < _WORTHWHILE:
        return
    for name, store, line, lines in _ranked(result, {key: streams[key] for key in pieces}):
        stride, verb = abs(accesses[streams[name, store][0]].stride or 0), "store" if store else "load"
        cause = (
            f"A work-item {verb}s {stride} neighbouring bytes of {name} in {pieces[name, store]} instructions, and "
            "each of them goes through all the cache lines that the wavefront spans."
        )
        remedy = "Through a pointer to a vector type, which promises alignment, they are one instruction."
        yield Note("narrow-access", cause + shared_gain(line, lines), line, gain, f"{name} {verb}", remedy)


def _ranked(result: KernelResult, streams: _Streams) -> Iterator[tuple[str, bool, int | None, tuple[int, ...]]]:
    """The busiest streams, each with its line and the lines of all."""
    seen = traced(result)

    def weight(indices: Sequence[int]) -> float:
        return sum(map(seen.by_wave, indices))

    ranked = sorted((key for key in streams if weight(streams[key])), key=lambda key: -weight(streams[key]))
    busiest = {key: sorted(streams[key], key=seen.by_wave, reverse=True) for key in ranked}
    lines = {key: next(filter(None, (seen.accesses[at].line for at in busiest[key])), None) for key in ranked}
    every = tuple(sorted(set(filter(None, lines.values()))))
    return ((*key, lines[key], every) for key in ranked[:MAX_EACH])
