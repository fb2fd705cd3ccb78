"""What can be proved of an address from its computation alone, whatever the data."""

import math
from collections.abc import Container, Sequence

from kernelscope.analysis.cost.scenario import Scenario
from kernelscope.ir.facts.dependence import reachable
from kernelscope.records.facts import Facts, Node

_CASTS = ("zext", "sext", "trunc", "inttoptr", "addrspacecast")


def sources_of(facts: Facts, node: int) -> set[int]:
    """A node, and all that it is computed from."""
    return reachable([node], lambda index: facts.nodes[index].inputs)


def numbering(facts: Facts) -> list[int]:
    """For each node, the first that is computed in the same way. Two loads are the same if nothing writes there."""
    changing, first, numbers = changing_addresses(facts, range(len(facts.blocks))), dict[object, int](), list[int]()
    for index, node in enumerate(facts.nodes):
        is_own = node.op == "phi" or may_change(node, changing)
        key = index if is_own else (node.op, node.bits, node.value, *(numbers[each] for each in node.inputs))
        numbers.append(first.setdefault(key, index))
    return numbers


def changing_addresses(facts: Facts, blocks: Container[int]) -> set[int]:
    """The nodes of the addresses in buffers that some blocks write."""
    written = {each.buffer for each in facts.accesses if each.store and each.block in blocks}
    return {each.address for each in facts.accesses if each.buffer in written or each.volatile}


def may_change(node: Node, changing: Container[int]) -> bool:
    """Whether it can have another value from the same inputs."""
    return node.op == "data" and (node.value != "load" or node.inputs[0] in changing)


def most_values(facts: Facts, node: int, scenario: Scenario) -> float:
    """A bound on the different values that a node has in a launch."""
    bounds: dict[int, float] = {}
    for index in sorted(sources_of(facts, node)):
        each = facts.nodes[index]
        inputs = [bounds.get(at, math.inf) for at in each.inputs]
        bounds[index] = min(_bound(each, inputs, facts.nodes, scenario), 2.0**each.bits)
    return bounds[node]


def _bound(node: Node, inputs: Sequence[float], nodes: Sequence[Node], scenario: Scenario) -> float:
    if node.op in ("local_id", "group_id"):
        return (scenario.grid.local_size if node.op == "local_id" else scenario.grid.groups)[int(node.value or 0)]
    if node.op == "data":
        return 1 if node.value == "load" and inputs == [1] else math.inf
    if node.op in ("phi", "select"):
        return sum(inputs[node.op == "select" :])
    limit = _number(nodes[node.inputs[-1]], nodes, scenario) if node.inputs[1:] else None
    return min(math.prod(inputs), math.inf if limit is None else _limited(node, limit, nodes, scenario))


def _limited(node: Node, limit: int, nodes: Sequence[Node], scenario: Scenario) -> float:
    """The values of an operation whose last operand is known."""
    if node.op in ("smin", "smax", "umin"):
        inner = nodes[node.inputs[0]]
        is_clamp = {node.op[1:], inner.op[1:]} == {"min", "max"}
        other = _number(nodes[inner.inputs[1]], nodes, scenario) if is_clamp else 0 if node.op == "umin" else None
        return math.inf if other is None else abs(limit - other) + 1
    if limit <= 0:
        return math.inf
    shifted = 2.0 ** max(node.bits - limit, 0)
    # A negative remainder would be out of bounds.
    counts = {"and": 2.0 ** limit.bit_count(), "urem": limit, "srem": limit, "lshr": shifted, "ashr": shifted}
    return counts.get(node.op, math.inf)


def _number(node: Node, nodes: Sequence[Node], scenario: Scenario) -> int | None:
    """The value of a constant, of an argument that was given, or of a sum of those such as ``bins - 1``."""
    if node.op in _CASTS:
        return _number(nodes[node.inputs[0]], nodes, scenario)
    if node.op == "add" and nodes[node.inputs[1]].op == "constant" and not node.varies:
        first, step = _number(nodes[node.inputs[0]], nodes, scenario), nodes[node.inputs[1]].value
        return None if first is None or not isinstance(step, int) else (first + step) % (1 << node.bits)
    value = scenario.scalars.get(str(node.value)) if node.op == "argument" else node.value
    return value if node.op in ("argument", "constant") and isinstance(value, int) else None
