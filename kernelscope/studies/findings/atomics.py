"""Findings about atomics that take turns at a few addresses."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from kernelscope.analysis.cost.demands import ATOMICS
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.addresses import most_values
from kernelscope.studies.findings.gains import gain_from_combining, gain_from_requests
from kernelscope.studies.findings.note import MAX_EACH, Note
from kernelscope.studies.findings.traces import Traced, buffer_name, traced
from kernelscope.studies.findings.uses import NOTABLE, uses_of
from kernelscope.studies.findings.wording import listed, rounded

_CROWD = 4  # lanes or updates of a group at one address, where the model cannot say what that costs
_FEW_WORDS = 4096  # that data may choose among, for contention to be certain whatever it is
_COMBINED = 4  # loads for each atomic of a kernel that adds up in local memory first


@dataclass(frozen=True)
class _Updates:
    """The atomics on one buffer on one line."""

    line: int | None
    buffer: str
    is_local: bool
    indices: Sequence[int]
    turns: float
    sharers: float
    """The most lanes of a request at one address."""
    words: float
    """The most addresses that one work-group updates."""
    evidence: str


def contended_atomics(result: KernelResult) -> Iterator[Note]:
    if not any(each.atomic for each in result.facts.accesses):
        return
    seen = traced(result)
    updates = list(_counted(result) if result.outcome.profile else _modelled(seen))
    if not (updates or result.outcome.profile) and result.estimate and result.estimate.bottleneck == ATOMICS:
        yield _on_guesses(seen)
    for use in sorted(updates, key=lambda each: -each.turns)[:MAX_EACH]:
        # All lines that update a buffer stand in the same queues.
        fellows = [each for each in updates if each.buffer == use.buffer]
        if use.turns >= NOTABLE * sum(each.turns for each in fellows) and (note := _judged(use, fellows, result)):
            yield note


def _on_guesses(seen: Traced) -> Note:
    """The estimate blames atomics whose addresses it has made up, so there is no gain to give."""
    busiest = max((index for index, each in enumerate(seen.accesses) if each.atomic), key=seen.by_wave)
    access, missing = seen.accesses[busiest], sorted(seen.missing_in(busiest))
    source = "data" if seen.is_on_data(busiest) or not missing else f"{listed(missing)} (not given)"
    cause = (
        f"The atomics on {buffer_name(access)} take turns wherever they meet at an address, and the estimate has them "
        f"meet often. But the addresses depend on {source}, so only a profile can tell."
    )
    return Note("atomic-contention", cause, access.line, None, f"{buffer_name(access)} atomic")


def _judged(use: _Updates, fellows: Sequence[_Updates], result: KernelResult) -> Note | None:
    seen, indices = traced(result), [index for each in fellows for index in each.indices]
    made = sum(map(seen.by_item, indices))
    repeats = made * seen.scenario.grid.group_size / sum(each.words for each in fellows)
    code, is_flush = "atomic-contention", not use.is_local and repeats < 2 and _combines_first(seen, indices)
    if use.is_local:
        gain = gain_from_requests(result.estimate, indices, sharers=1)
        remedy = "Several copies of the busy counters shorten the queues, as does adding up in registers first."
    elif is_flush:
        if not seen.scenario.sized:  # it is a matter of how many groups there are
            return None
        loads = (at for at, each in enumerate(seen.accesses) if each.space == "global" and not each.store)
        code = "small-group" if sum(map(seen.by_item, loads)) >= _COMBINED * made else code
        gain = gain_from_requests(result.estimate, indices, sharers=0)
        remedy = "Each group has combined its own already. Launch fewer work-groups that each do more."
    else:
        gain = gain_from_combining(result.estimate, indices, repeats)
        remedy = "A work-group that combines its updates in local memory first makes one for each address."
        remedy += " That saves most if it has many for each." * (repeats < _CROWD)
    crowd = use.sharers if use.is_local else max(use.sharers, repeats, _shared(use, seen))
    if result.accuracy.verdict(gain) != "faster" if gain else (is_flush or crowd < _CROWD):
        return None
    cause = f"The atomics on {use.buffer} take turns: {use.evidence}."
    if any(seen.is_by_chance(seen.accesses[index].block) for index in use.indices):
        cause += " A branch on data leads here, and is taken to do so half the time. A profile would tell."
    elif gain and not seen.trace.profile and any(map(seen.is_on_data, use.indices)):
        cause += " The gain depends on how the data spreads over them, which a profile would tell."
    return Note(code, cause, use.line, gain, f"{use.buffer} atomic", remedy)


def _shared(use: _Updates, seen: Traced) -> float:
    """The work-groups that update each address, where a walk has found that data chooses among a few."""
    is_bounded = not seen.trace.profile and any(map(seen.is_on_data, use.indices))
    return seen.scenario.grid.group_count if is_bounded else 1


def _combines_first(seen: Traced, indices: Sequence[int]) -> bool:
    """Whether the atomics follow a barrier, in a kernel that uses local memory."""
    facts, last = seen.trace.facts, max(seen.accesses[index].block for index in indices)
    return any(each.block <= last for each in facts.barriers) and any(each.space == "local" for each in seen.accesses)


def _counted(result: KernelResult) -> Iterator[_Updates]:
    for use in uses_of(result, lambda each: each.direction == "atomic"):
        sharers = use.mean("sharers")
        causes = [f"{sharers:.3g} lanes of a wavefront named one address"] * (sharers >= 1.5)
        groups = max((each.reach.queue_groups for each in use.counts if each.reach), default=0)
        causes += [f"{groups:,} work-groups updated the same few words"] * (groups > 1)
        evidence = f"in the run, {', and '.join(causes) or 'one work-group kept updating the same few words'}"
        span = max(each.highest for each in use.counts) - min(each.lowest for each in use.counts)
        assert result.outcome.profile
        words = min(span / use.first.worst.bytes + 1, use.total("addresses") / result.outcome.profile.groups)
        key = use.first.line, use.first.buffer, use.first.space == "local"
        yield _Updates(*key, use.indices, use.total("sharers"), sharers, words, evidence)


def _modelled(seen: Traced) -> Iterator[_Updates]:
    """Those whose addresses are known, or are chosen by data among a few."""
    members: defaultdict[tuple[int | None, str, bool], list[int]] = defaultdict(list)
    for index, access in enumerate(seen.accesses):
        if access.atomic and seen.requests[index]:
            members[access.line, buffer_name(access), access.space == "local"].append(index)
    for key, indices in members.items():
        made = sum(map(seen.by_item, indices)) * seen.scenario.grid.group_size
        if any(map(seen.is_on_data, indices)):
            words = max(most_values(seen.trace.facts, seen.accesses[at].address, seen.scenario) for at in indices)
            if words > (seen.scenario.wavefront / _CROWD if key[2] else _FEW_WORDS):
                continue
            sharers, own = max(seen.scenario.wavefront / words, 1), min(words, made)
        elif all(map(seen.is_spread_known, indices)):
            words, own, sharers = _spread(seen, indices)
        else:
            continue
        whose = "a work-group" if key[2] else "the launch"
        where = "one address" if words == 1 else f"at most {rounded(words)} addresses"
        evidence = f"all the updates of {whose} go to {where}"
        if words > _FEW_WORDS:
            evidence = f"{sharers:.3g} lanes of a wavefront name one address"
            evidence = evidence if sharers >= 1.5 else "many work-groups update the same words"
        yield _Updates(*key, indices, sum(map(seen.by_wave, indices)) * sharers, sharers, own, evidence)


def _spread(seen: Traced, indices: Sequence[int]) -> tuple[float, float, float]:
    """The addresses that the launch can name, those that a work-group does, and the most lanes that name one."""
    footprints, access = [seen.trace.footprints[index] for index in indices], seen.accesses[indices[0]]
    step = 1 if access.behind_integer else access.bytes  # such an address counts words
    words = (max(each.highest for each in footprints) - min(each.lowest for each in footprints)) / step + 1
    own = sharers = 0.0
    for index, each in zip(indices, footprints, strict=True):
        named = each.group[each.group >= 0]
        moves = any(each.steps.values())
        own += len(np.unique(named)) * (math.ceil(seen.by_wave(index)) if moves else 1)
        rows = (row[row >= 0] for row in each.visits[0].addresses)
        sharers = max(sharers, *(float(np.unique(row, return_counts=True)[1].max(initial=1)) for row in rows))
    return words, max(min(own, words), 1), sharers
