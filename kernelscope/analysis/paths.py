"""The cheapest, most expensive and mean way through a kernel, as Stream KernelAnalyzer saw them.

A wavefront takes one side of each branch, either with probability one half, and runs each loop once.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from graphlib import TopologicalSorter

from msgspec import structs

from kernelscope.analysis.flow import Flow, control_flow
from kernelscope.records.listing import Instruction
from kernelscope.targets.architecture import IsaSyntax


@dataclass(frozen=True)
class Paths:
    """The cost of the cheapest, most expensive and mean path, for each of several units."""

    cheapest: tuple[float, ...]
    most_expensive: tuple[float, ...]
    mean: tuple[float, ...]
    has_loops: bool


def measure_paths(code: Sequence[Instruction], costs: Sequence[Sequence[float]], syntax: IsaSyntax) -> Paths:
    """``costs`` has, for each unit, a cost for each instruction. A path costs what its busiest unit does."""
    flow = control_flow(_one_side_only(code, syntax))
    after = _without_cycles(flow)
    order = list(TopologicalSorter(dict(enumerate(after))).static_order())
    own = [tuple(sum(unit[block.start : block.stop]) for unit in costs) for block in flow.blocks]

    def walk(choose: Callable[[list[tuple[float, ...]]], tuple[float, ...]]) -> tuple[float, ...]:
        onward: dict[int, tuple[float, ...]] = {}
        for block in order:
            rest = choose([onward[next_] for next_ in after[block]]) if after[block] else (0.0,) * len(costs)
            onward[block] = tuple(map(sum, zip(own[block], rest, strict=True)))
        return onward[0]

    def extreme(pick: Callable[..., tuple[float, ...]], unit: int) -> tuple[float, ...]:
        return walk(lambda ways: pick(ways, key=lambda way: (way[unit], sum(way))))

    return Paths(
        cheapest=min((extreme(min, unit) for unit in range(len(costs))), key=max),
        most_expensive=max((extreme(max, unit) for unit in range(len(costs))), key=max),
        mean=walk(lambda ways: tuple(sum(unit) / len(ways) for unit in zip(*ways, strict=True))),
        has_loops=bool(flow.loops),
    )


def _one_side_only(code: Sequence[Instruction], syntax: IsaSyntax) -> list[Instruction]:
    """The hardware may run both sides of an if/else, or neither. Rewire it to run exactly one.

    Machines with clauses spell their structure out. On the others, the graph alone decides.
    """
    rewired = list(code)
    paired: set[int] = set()
    for index, instruction in enumerate(code):
        target = instruction.target
        if target is None or target <= index or instruction.opcode == syntax.else_opcode:
            continue
        if instruction.clause is not None and any(word in instruction.opcode for word in syntax.loop_opcodes):
            rewired[index] = structs.replace(instruction, target=None)
        elif target < len(code) and code[target].opcode == syntax.else_opcode and target not in paired:
            paired.add(target)  # later jumps to it come from branches nested in the first side
            rewired[index] = structs.replace(instruction, target=target + 1)
            rewired[target] = structs.replace(code[target], falls_through=code[target].target is None)
    return rewired


def _without_cycles(flow: Flow) -> list[tuple[int, ...]]:
    """Each block's successors, if a loop is left where it would go round again and nowhere else."""
    around: list[list[int]] = [[] for _ in flow.blocks]
    for number, loop in enumerate(flow.loops):
        for block in loop.blocks:
            around[block].append(number)
    exits: list[list[int]] = []

    def onward(loops: list[int], places: Sequence[int]) -> list[int]:
        found: list[int] = []
        for place in places:
            repeated = next((number for number in loops if place in flow.loops[number].entries), None)
            found += [place] if repeated is None else exits[repeated]
        return list(dict.fromkeys(found))

    for number, loop in enumerate(flow.loops):
        outer = [other for other in around[loop.entries[0]] if other < number]
        outside = {place for block in loop.blocks for place in flow.blocks[block].successors} - loop.blocks
        exits.append(onward(outer, sorted(outside)))
    after = []
    for each, loops in zip(flow.blocks, around, strict=True):
        staying = [place for place in each.successors if not loops or place in flow.loops[loops[-1]].blocks]
        after.append(tuple(onward(loops, staying)))
    return after
