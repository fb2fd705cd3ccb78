"""Say in a sentence or two what changed in the code between two builds."""

from collections.abc import Sequence

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.growth import Growth, growth_of
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.comparing.unrolling import Unrolling

Explanation = tuple[str, int | None]
"""The words, and the line that they are about."""

_MAIN_SHARE = 0.6  # a function or builtin with this much of the largest line's change is named in its place


def explain_change(pair: Pair) -> Explanation:
    memory, (grew, where) = _memory(pair), describe_growth(growth_of(pair))
    explanations = [memory, _loops(pair), ("" if memory[0] else grew, where)]
    line = next((line for _, line in explanations if line), None)
    return " ".join(words for words, _ in explanations if words), line


def describe_growth(growths: Sequence[Growth]) -> Explanation:
    lines = [growth for growth in growths if growth.charge.by == "line" and growth.charge.line]
    if not lines:
        return "", None
    builtins = (g for g in growths if g.charge.by == "builtin" and g.change / lines[0].change >= _MAIN_SHARE)
    growth = next(builtins, lines[0])
    charge, (before, after) = growth.charge, growth.sizes
    subject = f"Line {charge.line}" if charge.by == "line" else f"{charge.name}, on line {charge.line},"
    old, new = (side.inlined if side else None for side in (growth.old, growth.new))
    inlined = f", and is inlined {new} times, not {old}" if old and new and old != new else ""
    return f"{subject} goes from {before:,} to {after:,} instructions{inlined}.", charge.line


def _memory(pair: Pair) -> Explanation:
    old, new = pair.before.figures, pair.after.figures
    if bool(old["spill_stores"]) != bool(new["spill_stores"]):
        verb = "no longer fit" if new["spill_stores"] else "now fit"
        budget = f" the budget of {new['vgpr_budget']}" if new["vgpr_budget"] else ""
        return f"The registers {verb}{budget}, so spilling {'starts' if new['spill_stores'] else 'stops'}.", None
    if bool(old["scratch_bytes"]) != bool(new["scratch_bytes"]):
        return f"A private array moves {'into' if new['scratch_bytes'] else 'out of'} scratch memory.", None
    if new["occupancy"] and old["occupancy"] and new["occupancy"] < old["occupancy"] / 1.4:
        return f"The limit on wavefronts is {new['limiter']}.", None
    return "", None


def _loops(pair: Pair) -> Explanation:
    old, new = _loop_forms(pair.before), _loop_forms(pair.after)
    gone = "optimised away"
    for line in sorted({*old, *new}):
        if (was := old.get(line, gone)) != (now := new.get(line, gone)):
            return f"The loop on line {line} was {was}, and is now {now}.", line
    return "", None


def _loop_forms(result: KernelResult) -> dict[int, str]:
    """What the compiler made of each loop that has left a trace, by its line."""
    listing = result.outcome.listing()
    if not (listing and listing.facts):
        return {}
    forms = {result.text.line_of(loop.start): "fully unrolled" for loop in Unrolling(result).factors()}
    for loop in sorted(listing.facts.loops, key=lambda loop: loop.unrolled):
        if loop.line and not loop.builtin:
            forms[loop.line] = f"a real loop, unrolled {loop.unrolled} times" if loop.unrolled > 1 else "a real loop"
    return forms
