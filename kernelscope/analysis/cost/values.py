"""The values of a kernel's nodes in one scenario, and what can be said of its conditions."""

from collections.abc import Iterable, Iterator

import numpy as np

from kernelscope.analysis.cost.operations import Value, compute, number, ordinary
from kernelscope.analysis.cost.scenario import Sample
from kernelscope.records.facts import Facts, Node

_UNDECIDED = np.float64(0.5)
_FEWEST_INDICES, _ANY_INDEX = 1 << 16, 1 << 31


class Values:
    """A scalar argument that was not given is ``missing``: it gets a stand-in, which decides only loops."""

    def __init__(self, facts: Facts, sample: Sample) -> None:
        self.facts, self.sample, self.nodes = facts, sample, facts.nodes
        self.known: dict[int, Value] = {}
        self.block_of = {node: index for index, block in enumerate(facts.blocks) for node in block.nodes}
        self._ancestors: dict[int, frozenset[int]] = {}
        self._reduced = {node.inputs[0] for node in self.nodes if node.op in ("and", "urem", "srem")}
        self._reduced |= {node.inputs[1] for node in self.nodes if node.op == "and"}
        given = sample.scenario.scalars
        self.missing = {at for at, node in enumerate(self.nodes) if node.op == "argument" and node.value not in given}
        self.chosen = self._chosen_by_data()
        exits = (facts.blocks[branch.block].condition for branch in facts.branches if branch.exits_loop)
        tests = [test for condition in exits if condition is not None for test in self.tests(condition)]
        self.bounds = self.missing_in(test for test in tests if not self.on_data(test)) if self.missing else set()

    def _chosen_by_data(self) -> set[int]:
        """The phis whose value depends on which way a branch on data went, as a count of matches does."""
        blocks = self.facts.blocks
        forks = {each.block for each in self.facts.branches if each.on_data and not (each.builtin or each.exits_loop)}
        headers = {loop.block for loop in self.facts.loops}
        joins = (block for at, block in enumerate(blocks) if block.dominator in forks and at not in headers)
        phis = (index for block in joins for index in block.nodes if self.nodes[index].op == "phi")
        return {index for index in phis if len(set(self.nodes[index].inputs)) > 1}

    def on_data(self, test: int) -> bool:
        return self.nodes[test].on_data or (bool(self.chosen) and not self.chosen.isdisjoint(self.ancestors(test)))

    def ancestors(self, index: int) -> frozenset[int]:
        """A node, and all that it is computed from."""
        if index not in self._ancestors:
            found, pending = {index}, [index]
            while pending:
                fresh = set(self.nodes[pending.pop()].inputs) - found
                found |= fresh
                pending += fresh
            self._ancestors[index] = frozenset(found)
        return self._ancestors[index]

    def missing_in(self, nodes: Iterable[int]) -> set[int]:
        return {each for index in nodes for each in self.missing & self.ancestors(index)} if self.missing else set()

    def update(self, index: int) -> None:
        self.known[index] = self.computed(index, [self.known[each] for each in self.nodes[index].inputs])

    def computed(self, index: int, inputs: list[Value]) -> Value:
        node, scenario = self.nodes[index], self.sample.scenario
        if node.op == "data":
            by_address = node.value == "load" and inputs
            seed = inputs[0] if by_address else np.arange(self.sample.size) if node.varies else np.int64(index)
            return ordinary(
                seed, node, _ANY_INDEX if index in self._reduced else max(scenario.grid.items, _FEWEST_INDICES)
            )
        if inputs:
            return compute(node, inputs, self.nodes[node.inputs[0]])
        if node.op == "argument":
            stand_in = (
                1 if node.real else scenario.assumed_trips if index in self.bounds else scenario.grid.global_size[0]
            )
            return number(scenario.scalars.get(str(node.value), stand_in), node)
        value = 0 if isinstance(node.value, str) else node.value or 0
        return number(value, node) if node.op == "constant" else self.sample.query(node.op, int(value))

    def tests(self, condition: int) -> Iterator[int]:
        """The comparisons that a condition combines."""
        if _combines(self.nodes[condition]):
            for each in self.nodes[condition].inputs:
                yield from self.tests(each)
        elif self.nodes[condition].op != "constant":
            yield condition

    def is_undecided(self, test: int) -> bool:
        return self.on_data(test) or (bool(self.missing_in([test]) - self.bounds) and not self.is_guard(test))

    def is_guard(self, test: int) -> bool:
        """Whether it holds a work-item's place against a limit that was not given, as ``id < count`` does."""
        node = self.nodes[test]
        if node.op != "icmp" or node.value in ("eq", "ne") or node.on_data:
            return False
        limits = [each for each in node.inputs if not self.nodes[each].varies]
        return len(limits) == 1 and bool(self.missing_in(limits))

    def chance(self, condition: int, guards: bool = True) -> Value:
        """How likely it is to hold for each work-item. With ``guards``, every work-item is within bounds."""
        node = self.nodes[condition]
        if _combines(node):
            return combined(node.op, [self.chance(each, guards) for each in node.inputs])
        if self.is_undecided(condition):
            return _UNDECIDED
        if guards and self.is_guard(condition):
            return np.float64(self.nodes[node.inputs[0]].varies == (str(node.value)[1] == "l"))
        return self.known[condition].astype(np.float64)


def combined(op: str, chances: list[Value]) -> Value:
    """The chance of a logical operation on independent conditions."""
    first, second, *rest = chances
    if op == "select":
        return first * second + (1 - first) * rest[0]
    return first * second if op == "and" else first + second - first * second * (1 if op == "or" else 2)


def _combines(node: Node) -> bool:
    return node.bits == 1 and node.op in ("and", "or", "xor", "select")
