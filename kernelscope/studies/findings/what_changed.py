"""Say in a sentence or two what changed in the code between two builds."""

from collections.abc import Callable, Sequence

from kernelscope.analysis.cost.model import AccessCost
from kernelscope.records.facts import MemorySpace
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.growth import Growth, growth_of
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.comparing.speeds import CLEAR
from kernelscope.studies.comparing.unrolling import Unrolling
from kernelscope.studies.findings.attribution import busiest_line
from kernelscope.studies.findings.calls import saved_registers
from kernelscope.studies.findings.registers import limit_of, spill_indices
from kernelscope.studies.findings.scratch_variables import describe_variables, variables_in_scratch

Explanation = tuple[str, int | None]
"""The words, and the line that they are about."""

_MAIN_SHARE = 0.6  # a function or builtin with this much of the largest line's change is named in its place
_FEW = 8  # instructions
_REAL_SHARE, _OCCUPANCY_STEP, _LARGE_FACTOR = 0.3, 1.3, 1.5


def explain_change(pair: Pair) -> Explanation:
    """The causes that are known to cost time. Only without any of those is it told what grew."""
    growths = growth_of(pair)
    grew, where = describe_growth(growths)
    causes = [_arrays(pair), _spills_as_run(pair), _saves(pair), (_occupancy(pair), None)]
    causes += [_conflicts(pair), _coalescing(pair)]
    is_telling = not any(words for words, _ in causes) and any(abs(each.change) >= _FEW for each in growths)
    explanations = [*causes, _loops(pair), (grew if is_telling else "", where)]
    line = next((line for _, line in explanations if line), None)
    return " ".join(words for words, _ in explanations if words) or _bottleneck(pair), line


def explain_figures(pair: Pair) -> str:
    """The causes that show without reading the listings."""
    return " ".join(filter(None, (_spills(pair) or _register_spills(pair), _occupancy(pair))))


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


def _spills(pair: Pair) -> str:
    old, new = pair.before.figures, pair.after.figures
    before, after = pair.before.spills, pair.after.spills
    transfers = [(each["fetch"] or 0) + (each["write"] or 0) for each in (old, new)]
    if not _matters(before, after, transfers[1] - transfers[0]):
        return ""
    budgets = old["vgpr_budget"], new["vgpr_budget"]
    worse = new if after > before else old
    if 2 * (worse["vgprs"] or 0) < (worse["vgpr_budget"] or 0) and not worse["agprs"]:  # as in a called function
        return f"Though registers are to spare, spills and reloads go from {before:,} to {after:,}."
    budget = f" the budget of {budgets[1]}" if budgets[1] else ""
    budget += f", which was {budgets[0]}" if all(budgets) and budgets[0] != budgets[1] else ""
    if not after:
        return f"The registers now fit{budget}, so spilling stops."
    if not before:
        return f"The registers no longer fit{budget}, so spilling starts, with {after:,} spills and reloads."
    return f"The registers do not fit{budget}, and spills and reloads go from {before:,} to {after:,}."


def _saves(pair: Pair) -> Explanation:
    old, new = (next(saved_registers(side), None) if side.has_code else None for side in (pair.before, pair.after))
    if new and not old:
        return "A function that stays a call now saves its caller's registers in scratch memory.", new.line
    if old and not new:
        return "No called function saves its caller's registers in scratch memory any more.", old.line
    return "", None


def _spills_as_run(pair: Pair) -> Explanation:
    """As many spills as before cost far more once they lie in a loop."""
    words, sides = _spills(pair), (pair.before, pair.after)
    indices = [spill_indices(side.listing) if side.has_code else [] for side in sides]
    if not any(indices):
        return words or _register_spills(pair), None
    before, after = map(_runs, sides, indices)
    if before is not None and after is not None and all(indices):
        factor = (after + _FEW) / (before + _FEW) * len(indices[0]) / len(indices[1])
        if max(factor, 1 / factor) >= _LARGE_FACTOR:
            words += f" The spills and reloads that a work-item runs go from {before:,} to {after:,}."
    worse = int(len(indices[1]) >= len(indices[0]))
    return words.strip() or _register_spills(pair), busiest_line(sides[worse], indices[worse]) if words else None


def _runs(result: KernelResult, indices: list[int]) -> int | None:
    return round(float(estimate.executions[indices].sum())) if (estimate := result.estimate) else None


def _register_spills(pair: Pair) -> str:
    old, new = pair.before.figures, pair.after.figures
    before, after = old["register_spills"] or 0, new["register_spills"] or 0
    if abs(after - before) < _FEW or not _matters(before, after, (new["alu"] or 0) - (old["alu"] or 0)):
        return ""
    return f"Spills into another register file, which use no memory, go from {before:,} to {after:,}."


def _matters(before: int, after: int, whole_change: int) -> bool:
    """Whether a count starts, stops, changes by a good part, or makes much of the change in what includes it."""
    change = abs(after - before)
    is_large = change >= _FEW and change >= _REAL_SHARE * min(before, after, abs(whole_change))
    return bool(before) != bool(after) or is_large


def _occupancy(pair: Pair) -> str:
    old, new = pair.before.figures, pair.after.figures
    if not (old["occupancy"] and new["occupancy"]):
        return ""
    low, high = sorted((old, new), key=lambda figures: figures["occupancy"])
    if high["occupancy"] < _OCCUPANCY_STEP * low["occupancy"]:
        return ""
    if pair.verdict == ("faster" if low is new else "slower"):  # then it is no cause
        return ""
    waves = f"Resident wavefronts go from {old['waves']:g} to {new['waves']:g}"
    return f"{waves}{', limited' if low is new else '. They were limited'} by {limit_of(low)}."


def _arrays(pair: Pair) -> Explanation:
    if not (pair.before.has_code and pair.after.has_code):
        return "", None
    sides = pair.before, pair.after
    old, new = ({(each.name, each.kind): each for each in variables_in_scratch(side)} for side in sides)
    for these, others, way in ((new, old, "into"), (old, new, "out of")):
        if moved := [each for key, each in these.items() if key not in others]:
            subject = describe_variables(moved)
            words = f"{subject[0].upper()}{subject[1:]} {'move' if moved[1:] else 'moves'} {way} scratch memory."
            return words, moved[0].line
    had, has = (any(each.scratch == "array" for each in side.listing.code) for side in sides)
    return f"A private array moves {'into' if has else 'out of'} scratch memory." * (had != has), None


def _conflicts(pair: Pair) -> Explanation:
    if found := _greatest_change(pair, "local", lambda cost: cost.conflicts):
        line, before, after = found
        return f"Bank conflicts on line {line} go from {before:.3g} to {after:.3g} passes through local memory.", line
    return "", None


def _coalescing(pair: Pair) -> Explanation:
    if found := _greatest_change(pair, "global", lambda cost: 1 / cost.efficiency if cost.efficiency else 1):
        line, before, after = found
        return f"Of the global memory that line {line} moves, {1 / after:.0%} is used, not {1 / before:.0%}.", line
    return "", None


def _greatest_change(
    pair: Pair, space: MemorySpace, waste: Callable[[AccessCost], float]
) -> tuple[int, float, float] | None:
    """The line whose accesses change most in their waste, which is a factor, with that before and after."""
    if not pair.speedup or not (pair.verdict in CLEAR or pair.speed.hidden):
        return None

    def by_line(result: KernelResult) -> dict[int, float]:
        worst: dict[int, float] = {}
        for cost in result.estimate.accesses if result.estimate else ():
            if cost.access.space == space and (line := cost.access.line):
                worst[line] = max(waste(cost), worst.get(line, 1))
        return worst

    old, new = by_line(pair.before), by_line(pair.after)
    way = 1 if pair.speedup < 1 else -1
    factors = {line: (new[line] / old[line]) ** way for line in old if line in new}
    line = max(factors, key=factors.__getitem__, default=None)
    return (line, old[line], new[line]) if line and factors[line] >= _LARGE_FACTOR else None


def _bottleneck(pair: Pair) -> str:
    old, new = pair.before.figures["bottleneck"], pair.after.figures["bottleneck"]
    if not (old and new):
        return ""
    return f"The bottleneck is {new}." if old == new else f"The bottleneck moves from {old} to {new}."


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
    forms = {result.text.line_of(loop.start): "fully unrolled" for loop in Unrolling(result).limits}
    for loop in sorted(listing.facts.loops, key=lambda loop: loop.unrolled):
        if loop.line and not loop.builtin:
            forms[loop.line] = f"a real loop, unrolled {loop.unrolled} times" if loop.unrolled > 1 else "a real loop"
    return forms
