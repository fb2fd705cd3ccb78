"""Findings about functions that stay calls."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from kernelscope.records.listing import Instruction
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.attribution import busiest_line, executions_of, never_ran
from kernelscope.studies.findings.gains import gain_without
from kernelscope.studies.findings.note import MAX_EACH, Note
from kernelscope.studies.findings.wording import rounded
from kernelscope.targets.timing import role_of

_CALL = "s_swappc_b64"
_INLINE = "To have it inlined, which makes more code, remove noinline or give it __attribute__((always_inline))."
_WORTHWHILE = 1.03
_NOTABLE = 0.1  # the share of the instructions that the calls take, where the model cannot say what they cost


@dataclass(frozen=True)
class _Callee:
    name: str
    line: int | None
    remedy: str
    share: int
    """How many of the instructions in question are its own."""


def not_inlined(result: KernelResult) -> Iterator[Note]:
    """The gain leaves out what inlining would let the optimiser do. Without optimisation, the option is the cause."""
    helpers = {call.place: call.name for call in result.facts.calls if not call.builtin}
    if not (helpers and result.build.options.optimises):
        return
    code, executions = result.listing.code, executions_of(result)
    opcodes = result.listing.opcodes.items()
    calling = {name for name, x in opcodes if x.kind == "flow" and role_of(result.build.device, name, x) == "call"}
    jumps = [at for at, each in enumerate(code) if each.target and each.opcode in calling]
    entries = sorted({code[at].target or 0 for at in jumps})
    sites: defaultdict[str, list[int]] = defaultdict(list)
    for at in jumps:
        if code[at].frames and code[at].frames[0] in helpers and executions[at]:
            sites[helpers[code[at].frames[0]]].append(at)
    for name, calls in sorted(sites.items(), key=lambda each: -sum(map(executions.__getitem__, each[1])))[:MAX_EACH]:
        places, starts = {code[at].frames for at in calls}, {code[at].target or 0 for at in calls}
        bodies = [range(start, next((each for each in entries if each > start), len(code))) for start in starts]
        inside = [at for body in bodies for at in body]
        overhead = [at for at, each in enumerate(code) if each.frames in places and each.kind in ("alu", "flow")]
        overhead += [at for at in inside if code[at].scratch in ("save", "restore") or _is_return(code[at])]
        gain, cost = gain_without(result.estimate, overhead), sum(map(executions.__getitem__, overhead))
        uses_scratch = any(each.scratch and not each.scratch_label for each in code)
        if uses_scratch or (gain >= _WORTHWHILE if gain else cost >= _NOTABLE * sum(executions)):
            each_call = rounded(cost / sum(map(executions.__getitem__, calls)))
            cause = (
                f"{name} stays a call. Passing arguments, jumping and returning take about {each_call} instructions "
                "each time, and the compiler cannot fit its code to the caller's."
            )
            yield Note("not-inlined", cause, busiest_line(result, calls), gain, name, _INLINE)


def _is_return(instruction: Instruction) -> bool:
    return instruction.kind == "flow" and instruction.target is None and not instruction.falls_through


def saved_registers(result: KernelResult) -> Iterator[Note]:
    """One finding for a kernel, on the call of the function that saves the most."""
    code = result.listing.code
    indices = [i for i, each in enumerate(code) if each.scratch in ("save", "restore") and not each.scratch_label]
    if never_ran(result, indices):
        return
    if callee := _main_callee(result, [index for index in indices if code[index].scratch == "save"]):
        cause = (
            f"{callee.name} stays a call, so each time it saves {callee.share} of its caller's registers in scratch "
            f"memory and restores them. These are not spills."
        )
        gain = gain_without(result.estimate, indices)
        yield Note("saved-registers", cause, callee.line, gain, callee.name, callee.remedy)


def spills_in_callee(result: KernelResult, spills: Sequence[int]) -> Note | None:
    """The finding for spills that the kernel's budget does not explain, as a called function has one of its own."""
    figures, callee = result.listing.figures, _main_callee(result, spills)
    if not callee or 2 * callee.share < len(spills) or (figures.vgprs or 0) >= (figures.vgpr_budget or 0):
        return None
    cause = (
        f"{callee.name} stays a call, and gets its registers apart from the kernel. Though only {figures.vgprs} of "
        f"{figures.vgpr_budget} are used, {figures.spill_stores:,} stores and {figures.spill_loads:,} reloads move "
        f"live values through scratch memory, which is as slow as global memory."
    )
    gain = gain_without(result.estimate, spills)
    return Note("spill", cause, busiest_line(result, spills), gain, remedy=callee.remedy)


def _main_callee(result: KernelResult, indices: Sequence[int]) -> _Callee | None:
    """The called function that has the most of these instructions. Those functions follow the kernel's own code."""
    code, facts = result.listing.code, result.listing.facts
    calls = {each.target: each for each in reversed(code) if each.opcode == _CALL and each.target}
    owners = Counter(max(entry for entry in calls if entry <= i) for i in indices if i >= min(calls, default=len(code)))
    if not owners:
        return None
    ((entry, share),) = owners.most_common(1)
    known = next((each for each in (facts.calls if facts else ()) if calls[entry].frames[:1] == (each.place,)), None)
    remedy = _INLINE
    if not result.build.options.optimises:
        remedy = "Without optimisation, few calls are inlined."
    elif known and known.builtin:
        remedy = "The compiler chose not to inline this builtin."
    return _Callee(known.name if known else "A function", calls[entry].line, remedy, share)
