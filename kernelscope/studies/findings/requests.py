"""Findings about the requests that a run made of memory: sectors, bank conflicts, and atomics that collide."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from msgspec import structs

from kernelscope.analysis.cost.requests import WORD
from kernelscope.records.facts import Access
from kernelscope.records.profile import AccessCount
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.attribution import trace_of_run
from kernelscope.studies.findings.gains import gain_from_coalescing, gain_from_requests
from kernelscope.studies.findings.memory import MAX_EACH, NEAR, TRANSPOSE, is_dense
from kernelscope.studies.findings.note import Note

_TOO_MANY_SECTORS, _TOO_MANY_PASSES = 2, 1.5  # as multiples of the fewest
_FEW_SECTORS = 4  # no more than a coalesced request of words takes
_NOTABLE = 0.1  # the waste of one finding, as a share of all the kernel's sectors or passes
_CROWD = 4  # lanes at one address, where the model cannot say what that costs


@dataclass(frozen=True)
class _Use:
    """The loads, the stores or the atomics of one buffer on one line, and their indices in the trace's facts."""

    counts: Sequence[AccessCount]
    indices: Sequence[int]
    facts: Sequence[Access]

    @property
    def first(self) -> AccessCount:
        return self.counts[0]

    @property
    def topic(self) -> str:
        return f"{self.first.buffer} {self.first.direction}"

    @property
    def action(self) -> str:
        return f"{'store to' if self.first.direction == 'store' else 'load from'} {self.first.buffer}"

    def total(self, name: str) -> int:
        return sum(getattr(each, name) or 0 for each in self.counts)

    def mean(self, name: str) -> float:
        return self.total(name) / self.total("requests")


def wasted_sectors(result: KernelResult) -> Iterator[Note]:
    uses = _uses(result, lambda each: each.space == "global" and each.direction != "atomic")
    sparse = _wasteful(uses, "sectors", _TOO_MANY_SECTORS)
    sparse = [use for use in sparse if use.mean("sectors") > _FEW_SECTORS and not _is_small_struct(use, uses)]
    for use in sparse[:MAX_EACH]:
        remedy = TRANSPOSE
        if any(each.fact is not None and _is_on_data(result, each.fact) for each in use.counts):
            remedy = "The addresses come from data. Order it so that neighbouring work-items use neighbouring elements."
        message = (
            f"In the run, a wavefront's {use.action} took {use.mean('sectors'):.3g} sectors of 32 bytes, where "
            f"{use.mean('least_sectors'):.2g} would hold what it asked for. {remedy}"
        )
        gain = gain_from_coalescing(result.estimate, set(use.indices))
        yield Note("uncoalesced", message, use.first.line, gain, use.topic)


def bank_conflicts(result: KernelResult) -> Iterator[Note]:
    if result.build.device.lds_bytes == 0:  # local memory is global memory there, and has no banks
        return
    uses = _uses(result, lambda each: each.space == "local" and each.direction != "atomic")
    uses = [made for use in uses if (made := _as_made(use, result)).counts]
    for use in _wasteful(uses, "passes", _TOO_MANY_PASSES)[:MAX_EACH]:
        message = (
            f"In the run, a wavefront's {use.action} took {use.mean('passes'):.3g} passes through the banks of local "
            f"memory, where {use.mean('least_passes'):.2g} would do, because its lanes use different words of one "
            "bank. Pad each row by one element, or let neighbouring work-items use neighbouring words."
        )
        least = max(use.facts[0].bytes / WORD, 1) * use.mean("least_passes") / max(use.first.worst.bytes / WORD, 1)
        gain = gain_from_requests(result.estimate, use.indices, conflicts=least)
        yield Note("bank-conflict", message, use.first.line, gain, use.topic)


def colliding_atomics(result: KernelResult) -> Iterator[Note]:
    uses = _uses(result, lambda each: each.direction == "atomic")
    for use in sorted(uses, key=lambda each: -each.total("sharers"))[:MAX_EACH]:
        is_local = use.first.space == "local"
        # All lines that update a buffer stand in the same queues.
        fellows = [each for each in uses if each.first.buffer == use.first.buffer]
        indices = [index for each in fellows for index in each.indices]
        gain = gain_from_requests(result.estimate, indices, sharers=float(is_local))
        is_minor = use.total("sharers") < _NOTABLE * sum(each.total("sharers") for each in fellows)
        if is_minor or (result.accuracy.verdict(gain) != "faster" if gain else use.mean("sharers") < _CROWD):
            continue
        causes = [f"{use.mean('sharers'):.3g} lanes of a wavefront named one address"] * (use.mean("sharers") >= 1.5)
        groups = max((each.reach.queue_groups for each in use.counts if each.reach), default=0)
        causes += [f"{groups:,} work-groups updated the same few words"] * (groups > 1)
        if is_local:
            remedy = "Keep several copies of the busy counters, or add up in registers first."
        elif any(each.first.space == "local" for each in uses):
            remedy = "Launch fewer work-groups that each do more, or spread the updates over several copies."
        else:
            remedy = "Combine within the work-group in local memory first, or spread the updates over several copies."
        message = (
            f"The atomics on {use.first.buffer} take turns: in the run, "
            f"{', and '.join(causes) or 'one work-group kept updating the same few words'}. {remedy}"
        )
        yield Note("atomic-contention", message, use.first.line, gain, use.topic)


def _uses(result: KernelResult, is_wanted: Callable[[AccessCount], bool]) -> list[_Use]:
    """There are none without a profile."""
    if (trace := trace_of_run(result)) is None:
        return []
    found: defaultdict[object, list[tuple[AccessCount, int, Access]]] = defaultdict(list)
    for index, (access, counts) in enumerate(zip(trace.facts.accesses, trace.counts, strict=True)):
        for each in filter(is_wanted, counts):
            if each.direction == "atomic" or not access.builtin or _moves_data(access, result):
                found[each.line, each.buffer, each.direction].append((each, index, access))
    return [_Use(*zip(*members, strict=True)) for members in found.values()]


def _as_made(use: _Use, result: KernelResult) -> _Use:
    """With the requests that the back end makes in place of those that it merges, as in the table of accesses."""
    counts = [each for each in use.counts if not each.is_merged]
    for merged in result.outcome.profile.merged if result.outcome.profile else ():
        count = structs.replace(merged.count, line=merged.shares[0][0])
        if (count.line, count.buffer, count.direction) == (use.first.line, use.first.buffer, use.first.direction):
            counts.append(count)
    return replace(use, counts=counts)


def _moves_data(access: Access, result: KernelResult) -> bool:
    """Whether a builtin's access is to what the user passed, as that of vload4 is, and not to a table of its own."""
    return access.space == "local" or any(each.name == access.buffer for each in result.listing.signature.arguments)


def _wasteful(uses: Sequence[_Use], cost: str, limit: float) -> list[_Use]:
    """The worst first."""

    def waste(use: _Use) -> int:
        return use.total(cost) - use.total(f"least_{cost}")

    least = _NOTABLE * sum(use.total(cost) for use in uses)
    found = (use for use in uses if use.total(cost) >= limit * use.total(f"least_{cost}") and waste(use) >= least)
    return sorted(found, key=waste, reverse=True)


def _is_small_struct(use: _Use, uses: Sequence[_Use]) -> bool:
    """Whether the accesses that go with it use the rest of its sectors."""
    if use.first.fact is None:
        pieces = use.total("requests") / use.total("executions")
        return pieces * use.first.worst.bytes <= NEAR and use.total("sectors") <= pieces * use.total("least_sectors")
    stride = use.facts[0].stride
    return is_dense([x for each in uses if each.topic == use.topic for x in each.facts if x.stride == stride])


def _is_on_data(result: KernelResult, fact: int) -> bool:
    access = result.facts.accesses[fact]
    return access.pattern == "irregular" and result.facts.nodes[access.address].on_data
