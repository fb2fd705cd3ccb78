"""Findings about registers: spills, and too few resident wavefronts."""

from collections.abc import Iterator, Mapping
from typing import Any

from kernelscope.analysis.cost.schedule import LATENCY
from kernelscope.records.listing import Listing
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.attribution import busiest_line, never_ran
from kernelscope.studies.findings.calls import spills_in_callee
from kernelscope.studies.findings.gains import gain_from_occupancy, gain_without
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.wording import UNTRIED
from kernelscope.targets.accuracy import TOO_CLOSE

_LOW_OCCUPANCY = 0.25
_LIMITS = {"local memory": "{lds_bytes:,} bytes of local memory", "work-group size": "groups of {work_group_size}"}


def spill(result: KernelResult) -> Iterator[Note]:
    figures, code = result.listing.figures, result.listing.code
    indices = spill_indices(result.listing)
    if never_ran(result, indices):
        return
    if in_callee := spills_in_callee(result, indices):
        yield in_callee
    elif figures.spill_stores or figures.spill_loads:
        budget = f"the {figures.vgpr_budget} registers that it may have" if figures.vgpr_budget else "its registers"
        cause = (
            f"The kernel's live values do not fit {budget}, so {figures.spill_stores or 0:,} stores and "
            f"{figures.spill_loads or 0:,} reloads move them through scratch memory, which is as slow as global "
            "memory."
        )
        remedy = f"{figures.budget_reason or ''} Ending the spills may cost more than it saves: {UNTRIED}".lstrip()
        if not result.build.options.optimises and 2 * (figures.vgprs or 0) < (figures.vgpr_budget or 0):
            remedy = ""
            cause = (
                "Without optimisation, the compiler spills though it has registers to spare: "
                f"{figures.spill_stores or 0:,} stores and {figures.spill_loads or 0:,} reloads use scratch memory."
            )
        gain = gain_without(result.estimate, indices)
        yield Note("spill", cause, busiest_line(result, indices), gain, remedy=remedy)
    elif figures.scratch_regs and figures.spill_stores is None and not any(each.scratch for each in code):
        yield Note(
            "spill",
            f"The kernel uses {figures.scratch_regs} scratch registers, which are as slow as global memory. "
            "These figures do not say whether they hold spills or a private array.",
        )


def spill_indices(listing: Listing) -> list[int]:
    """The spills and reloads that use memory."""
    return [i for i, each in enumerate(listing.code) if each.scratch in ("spill", "reload") and not each.scratch_label]


def low_occupancy(result: KernelResult) -> Iterator[Note]:
    figures = result.figures
    if not (occupancy := figures["occupancy"]) or occupancy > 2 * _LOW_OCCUPANCY:
        return
    if occupancy > _LOW_OCCUPANCY and figures["bottleneck"] != LATENCY:
        return
    gain = gain_from_occupancy(result.estimate, 2 * max(occupancy, _LOW_OCCUPANCY))
    verdict = result.accuracy.verdict(gain)
    if occupancy >= _LOW_OCCUPANCY and verdict != "faster":
        return  # what groups of one wavefront often give, at no cost
    waves = f"{figures['waves']:g} wavefront{'s are' if figures['waves'] != 1 else ' is'}"
    cause = (
        f"With {limit_of(figures)}, only {waves} resident, {figures['occupancy']:.0%} of the most possible. "
        "That leaves little other work to run while one waits for memory."
    )
    remedy = ""
    if verdict == TOO_CLOSE:
        cause += " Expect little from more here: the model finds that waiting is not what limits this kernel."
    elif figures["next_step"]:
        remedy = f"The least change for more: {figures['next_step']}. It gains only if it adds no spills or other work."
    yield Note("low-occupancy", cause, result.listing.signature.line, gain, remedy=remedy)


def limit_of(figures: Mapping[str, Any]) -> str:
    """What limits the wavefronts of a row of ``stats``, with its amount: "69 VGPRs"."""
    limiter = figures["limiter"] or "registers"
    known = {name: value or 0 for name, value in figures.items()}
    limit = _LIMITS.get(limiter, f"{known.get(limiter.lower(), known['vgprs'])} {{limiter}}").format_map(known)
    return f"{limit} and {known['agprs']} AGPRs" if limiter == "VGPRs" and known["agprs"] else limit
