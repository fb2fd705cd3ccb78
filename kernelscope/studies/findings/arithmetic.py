"""Findings about the amount of code: precise builtins, and inlining or unrolling that multiplied it."""

from collections.abc import Iterator

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.charges import Charge, builtin_calls, charges_of
from kernelscope.studies.comparing.unrolling import Unrolling
from kernelscope.studies.findings.attribution import busiest_line, executions_of
from kernelscope.studies.findings.gains import gain_without
from kernelscope.studies.findings.native import NATIVE, has_twin
from kernelscope.studies.findings.note import Note

_LONG_ROUTINE = 24  # instructions; a shorter one is mentioned only if it costs time
_REAL_GAIN, _NO_GAIN = 1.1, 1.05
_NAME_BONUS = 1.25  # a function says more than a line, even if it accounts for a little less
_LARGE_CODE, _MANY_COPIES, _LARGE_SHARE = 12_288, 4, 0.3  # bytes, copies, and the share of the code that they are


def precise_math(result: KernelResult) -> Iterator[Note]:
    listing = result.listing
    if not any(map(has_twin, result.facts.calls)):
        return
    sites: dict[str, list[list[int]]] = {}
    for call, indices in builtin_calls(listing).items():
        if has_twin(call):
            sites.setdefault(call.name, []).append(indices)
    for name, calls in sites.items():
        twin, indices = NATIVE[name], [index for call in calls for index in call]
        each = len(indices) / _copies_of(result, indices)
        if each < 3 * twin.operations:
            continue
        busiest = sorted(indices, key=executions_of(result).__getitem__, reverse=True)
        gain = gain_without(result.estimate, busiest[round(twin.operations * len(indices) / each) :])
        if each < _LONG_ROUTINE and (gain or 1) < _REAL_GAIN:
            continue
        places = f" in {len(calls)} places" if len(calls) > 1 else ""
        message = (
            f"{name}{places} becomes {len(indices):,} instructions, {len(indices) / len(listing.code):.0%} of the "
            f"code. {twin.native} takes a few, and is less accurate. {twin.caveat}"
        ).strip()
        if gain and gain < _NO_GAIN:
            bottleneck = result.figures["bottleneck"]
            elsewhere = "other arithmetic" if bottleneck in ("ALU", None) else bottleneck
            message += f" Expect little from it here: the time goes to {elsewhere}."
        yield Note("precise-math", message, busiest_line(result, indices), gain, topic=name)


def code_growth(result: KernelResult) -> Iterator[Note]:
    listing = result.listing
    if (listing.figures.code_bytes or 0) < _LARGE_CODE or not listing.facts:
        return
    large = [c for c in charges_of(result) if c.instructions >= _LARGE_SHARE * len(listing.code) / 2]
    copied = [charge for charge in large if _copies(charge) >= _MANY_COPIES]
    if len({index for charge in copied for index in charge.indices}) < _LARGE_SHARE * len(listing.code):
        return
    charge = max(copied, key=lambda charge: charge.instructions * (1 if charge.by == "line" else _NAME_BONUS))
    causes = (("inlined", charge.inlined or 1), ("unrolled", charge.unrolled or 1))
    how = " and ".join(f"{verb} {times} times" for verb, times in causes if times > 1)
    remedy = (
        "Call it from one place, in a loop." if causes[0][1] > causes[1][1] else "Limit that with #pragma unroll 4."
    )
    message = (
        f"{f'Line {charge.line}' if charge.by == 'line' else charge.name} is {how}, which makes "
        f"{charge.instructions:,} of the kernel's {len(listing.code):,} instructions. "
        f"Large code strains the instruction cache, and often takes more registers. {remedy}"
    )
    yield Note("code-growth", message, charge.line)


def _copies(charge: Charge) -> int:
    return (charge.inlined or 1) * (charge.unrolled or 1)


def _copies_of(result: KernelResult, indices: list[int]) -> int:
    """How many times the code holds the calls that some instructions came from."""
    code, unrolling = result.listing.code, Unrolling(result)
    return sum(unrolling.most([chain]) or 1 for chain in {code[index].frames for index in indices})
