"""The finding about a running total that is kept in memory, and so is stored in every trip of a loop."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from kernelscope.records.facts import Access, Facts
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.addresses import changing_addresses, may_change, numbering, sources_of
from kernelscope.studies.findings.gains import gain_from_registers
from kernelscope.studies.findings.note import MAX_EACH, Note
from kernelscope.studies.findings.spelling import SourceWords
from kernelscope.studies.findings.traces import buffer_name, traced
from kernelscope.studies.findings.wording import listed, shared_gain

_REPEATS = 3  # stores to one element, for each that it needs


def accumulated_in_memory(result: KernelResult) -> Iterator[Note]:
    facts = result.facts
    stores = [at for at, each in enumerate(facts.accesses) if each.store and _is_plain(each)]
    if not any(facts.blocks[facts.accesses[at].block].loop is not None for at in stores) and len(stores) < _REPEATS:
        return
    numbers = numbering(facts)
    elements: defaultdict[object, list[int]] = defaultdict(list)
    for index, access in enumerate(facts.accesses):
        if _is_plain(access):
            elements[access.buffer, numbers[access.address]].append(index)
    shares: dict[int, float] = {}
    for members in elements.values():
        shares |= _repeated(result, members)
    lines: defaultdict[tuple[int | None, str], list[int]] = defaultdict(list)
    for index in sorted(set(stores) & shares.keys(), key=lambda index: -traced(result).by_wave(index)):
        lines[facts.accesses[index].line, buffer_name(facts.accesses[index])].append(index)
    gain = gain_from_registers(result.estimate, shares) if lines else None
    every = tuple(sorted({line for line, _ in lines if line}))
    for (line, name), indices in list(lines.items())[:MAX_EACH]:
        store = facts.accesses[indices[0]]
        if store.space == "global" or result.accuracy.verdict(gain) == "faster":
            own = {at for each in elements.values() if not shares.keys().isdisjoint(each) for at in each}
            is_loaded = any(facts.accesses[at].buffer == store.buffer for at in shares.keys() - set(stores))
            cause, remedy = _explain(result, store, own, is_loaded=is_loaded)
            cause += shared_gain(line, every)
            yield Note("accumulate-in-memory", cause, line, gain, name, remedy, is_blatant=True)


def _is_plain(access: Access) -> bool:
    is_named = access.buffer is not None and access.space in ("global", "local")
    return is_named and not (access.atomic or access.volatile)


def _repeated(result: KernelResult, members: Sequence[int]) -> dict[int, float]:
    """Of the accesses to one element, those that a register would spare, with the share of them that is needed."""
    facts = result.facts
    groups: defaultdict[tuple[int | None, object], list[int]] = defaultdict(list)
    for index in members:
        if (access := facts.accesses[index]).store:
            loop = _outermost_still(facts, access)
            groups[loop, access.block if loop is None else access.line].append(index)
    found: dict[int, float] = {}
    for (loop, _), stores in groups.items():
        block = facts.accesses[stores[0]].block
        inside = {block} if loop is None else _blocks_of(facts, loop)
        if (loop is None and len(stores) < _REPEATS) or any(each.block in inside for each in facts.barriers):
            continue
        loads = [at for at in members if not facts.accesses[at].store and facts.accesses[at].block in inside]
        seen = traced(result)
        needed = seen.trace.blocks[block, 1] if loop is None else seen.trace.entries[loop, 1]
        # LLVM may keep the value in a register and only store it. It then began as what was loaded or stored before.
        is_update = bool(loads) or (len(members) > len(stores) and _is_in_each_trip(facts, block))
        if is_update and (made := sum(map(seen.by_wave, stores))) >= _REPEATS * needed > 0:
            is_reloaded = sum(map(seen.by_wave, loads)) > needed
            found |= dict.fromkeys([*stores, *(loads if is_reloaded else ())], float(needed / made))
    return found


def _outermost_still(facts: Facts, access: Access) -> int | None:
    """The outermost loop through which an address stays the same, and that has no barrier."""
    sources, found = sources_of(facts, access.address), None
    for loop in facts.loops_around(access.block):
        inside = _blocks_of(facts, loop)
        own = [facts.nodes[at] for block in inside for at in sources.intersection(facts.blocks[block].nodes)]
        changing = changing_addresses(facts, inside)
        if any(x.op == "phi" or may_change(x, changing) for x in own) or any(x.block in inside for x in facts.barriers):
            break
        found = loop
    return found


def _blocks_of(facts: Facts, loop: int) -> set[int]:
    return {at for at in range(facts.loops[loop].block, len(facts.blocks)) if loop in facts.loops_around(at)}


def _is_in_each_trip(facts: Facts, block: int) -> bool:
    if (loop := facts.blocks[block].loop) is None:
        return True
    header = facts.loops[loop].block
    latches = (at for at, each in enumerate(facts.blocks) if at >= header and header in each.successors)
    return all(facts.dominates(block, latch) for latch in latches)


def _explain(result: KernelResult, store: Access, totals: set[int], *, is_loaded: bool) -> tuple[str, str]:
    """The cause and the remedy. ``totals`` are all the accesses to elements that are accumulated."""
    facts = result.facts
    name, loop = buffer_name(store), facts.blocks[store.block].loop
    beside = (
        each
        for at, each in enumerate(facts.accesses)
        if each.space == store.space and (at not in totals or each.buffer != store.buffer)
        if (each.block == store.block if loop is None else loop in facts.loops_around(each.block))
    )
    others = list(dict.fromkeys(map(buffer_name, beside)))
    cause = f"Each trip of the loop {'loads and stores' if is_loaded else 'stores'} the same element of {name}"
    remedy = "Keep the running value in a variable, and store it once after the loop"
    if name in others:
        return f"{cause}, as the compiler cannot tell it from the other elements that the loop uses.", f"{remedy}."
    if others and not (store.frames and SourceWords(result).is_restricted(store.frames[-1], name)):
        cause += f", as the compiler must allow for {name} overlapping {listed(others)}."
        return cause, f"{remedy}. If the buffers never overlap, restrict on the pointers says so."
    return f"{cause}.", f"{remedy}."
