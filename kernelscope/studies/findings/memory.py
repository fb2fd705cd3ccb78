"""Findings about memory: private arrays in scratch, and accesses that do not coalesce."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from kernelscope.records.facts import Access
from kernelscope.records.outline import PrivateArray
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.attribution import busiest_line
from kernelscope.studies.findings.gains import gain_from_coalescing, gain_without
from kernelscope.studies.findings.note import Note

_WASTEFUL = 0.5  # of the bytes moved, less than this share is used
_NEAR = 32  # bytes; fields of a struct this small share their memory transactions
_SPARSE, _DENSE = 0.3, 0.9  # the same share, where the model has followed the addresses
_MAX_EACH = 4


def private_array(result: KernelResult) -> Iterator[Note]:
    listing = result.listing
    indices = [index for index, each in enumerate(listing.code) if each.scratch == "array"]
    spills = listing.figures.spill_stores or listing.figures.spill_loads
    size = listing.figures.array_bytes or (None if spills else listing.figures.scratch_bytes)
    if not indices:
        return
    used = busiest_line(result, indices)
    callers = (frame.line for index in indices for frame in listing.code[index].frames if frame.file is None)
    declared = _array_on(result, [used, *(listing.code[index].line for index in indices), *callers])
    array = f"The private array {declared.name}" if declared else "A private array"
    amount = f" ({size:,} bytes for each work-item in all)" if size else ""
    message = (
        f"{array} lives in scratch memory{amount}, which is as slow as global memory: it is indexed at run time, "
        "or is too large for the registers. Make it smaller, unroll the loops that index it so that every index is "
        "a constant, or move it to local memory."
    )
    line = result.text.line_of(declared.start) if declared else used
    yield Note("private-array", message, line, gain_without(result.estimate, indices))


def _array_on(result: KernelResult, lines: Sequence[int | None]) -> PrivateArray | None:
    """Of the private arrays on the first line that has any, the first of the latest declaration."""
    line_of = result.text.line_of
    arrays = sorted(result.outline.arrays, key=lambda array: (line_of(array.start), -array.start))
    on_line = {line_of(use): array for array in arrays for use in array.uses}
    return next((on_line[line] for line in lines if line in on_line), None)


def uncoalesced(result: KernelResult) -> Iterator[Note]:
    streams: dict[object, list[Access]] = {}
    for access in result.facts.accesses:
        if access.space == "global" and not access.builtin and access.pattern != "uniform":
            streams.setdefault((access.buffer, access.store, access.pattern, access.stride), []).append(access)
    scattered = (accesses for accesses in streams.values() if _is_scattered(accesses, result))
    for accesses in itertools.islice(scattered, _MAX_EACH):
        first, wavefront = accesses[0], result.build.device.wavefront
        gain = gain_from_coalescing(result.estimate, accesses, result.listing.figures.wavefront or wavefront)
        line = Counter(access.line for access in accesses).most_common(1)[0][0]
        yield Note("uncoalesced", _explain(accesses), line, gain, topic=f"{first.buffer} {first.store}")


def _is_scattered(accesses: Sequence[Access], result: KernelResult) -> bool:
    """An address that is read from memory may be anywhere, and nothing is said of it."""
    first = accesses[0]
    if stride := abs(first.stride or 0):
        used = sum(access.bytes for access in accesses) if stride <= _NEAR else max(each.bytes for each in accesses)
        if used >= _WASTEFUL * stride:
            return False
    elif first.pattern == "irregular" and all(result.facts.nodes[each.address].on_data for each in accesses):
        return False
    if result.estimate is None:
        return first.pattern != "irregular"
    # The launch may show a stride to be harmless: a row of one element, or a group that is one column.
    chosen = {access for access in accesses if not result.facts.nodes[access.address].on_data} or set(accesses)
    least = min((cost.efficiency for cost in result.estimate.accesses if cost.access in chosen), default=1)
    return least < _SPARSE if first.pattern == "irregular" else least < _DENSE


def _explain(accesses: Sequence[Access]) -> str:
    access = max(accesses, key=lambda each: each.bytes)
    gap = f"{abs(access.stride):,} bytes" if access.stride else "a whole row" if access.pattern == "scaled" else "far"
    buffer = f"the buffer {access.buffer}" if access.buffer else "global memory"
    return (
        f"What a work-item {'writes to' if access.store else 'reads from'} {buffer} lies {gap} "
        "from its neighbour's, so one access by a wavefront takes many memory transactions. "
        "Let get_global_id(0) step through adjacent elements: transpose the data, use a struct of arrays, "
        "or stage it in local memory."
    )
