"""Findings about memory: private arrays in scratch, and accesses that do not coalesce."""

from collections.abc import Iterator, Sequence

from kernelscope.facts import Access
from kernelscope.findings.note import Note
from kernelscope.findings.subject import Subject

_WASTEFUL = 0.5  # of the bytes moved, less than this share is used
_MAX_EACH = 4


def private_array(subject: Subject) -> Iterator[Note]:
    listing = subject.listing
    indices = [index for index, each in enumerate(listing.code) if each.scratch == "array"]
    spills = listing.figures.spill_stores or listing.figures.spill_loads
    size = listing.figures.array_bytes or (None if spills else listing.figures.scratch_bytes)
    if not indices:
        return
    used, outline = subject.busiest_line(indices), subject.case.outline
    lines = dict.fromkeys([used, *(listing.code[index].line for index in indices)])
    declared = next(filter(None, (outline.private_array_on(line) for line in lines if line)), None)
    array = f"The private array {declared.text}" if declared else "A private array"
    amount = f" ({size:,} bytes for each work-item in all)" if size else ""
    message = (
        f"{array} lives in scratch memory{amount}, which is as slow as global memory: it is indexed at run time, "
        "or is too large for the registers. Make it smaller, unroll the loops that index it so that every index is "
        "a constant, or move it to local memory."
    )
    line = outline.line_of(declared.start) if declared else used
    yield Note("private-array", message, line, subject.gain_without(indices))


def uncoalesced(subject: Subject) -> Iterator[Note]:
    groups: dict[object, list[Access]] = {}
    for access in subject.facts.accesses:
        if access.space == "global" and not access.builtin and _is_scattered(access):
            groups.setdefault((access.buffer, access.store, access.stride), []).append(access)
    for accesses in list(groups.values())[:_MAX_EACH]:
        yield Note(
            "uncoalesced", _explain(accesses), accesses[0].line, None, topic=f"{accesses[0].buffer} {accesses[0].store}"
        )


def _is_scattered(access: Access) -> bool:
    return access.pattern == "scaled" or access.bytes < _WASTEFUL * abs(access.stride or 0)


def _explain(accesses: Sequence[Access]) -> str:
    access = accesses[0]
    gap = f"{abs(access.stride):,} bytes" if access.stride else "a whole row"
    return (
        f"Neighbouring work-items {'write' if access.store else 'read'} {access.buffer or 'global memory'} {gap} "
        f"apart, {access.bytes} at a time, so one access by a wavefront takes many memory transactions. "
        "Let get_global_id(0) step through adjacent elements: transpose the data, use a struct of arrays, "
        "or stage it in local memory."
    )
