"""What the sliced steps depend on, and how they change from one work-item to the next."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from kernelscope.ir.facts.slicing import SliceNode
from kernelscope.records.facts import Node, Pattern

T = TypeVar("T")
Stride = int | Pattern
"""Bytes, or "scaled" or "irregular"."""

_WIDTH_CHANGES = ("sext", "zext", "trunc")


def dependents(steps: Sequence[SliceNode], is_source: Callable[[SliceNode], bool]) -> set[int]:
    """The sources, and all steps that use one, however indirectly."""
    users: list[list[int]] = [[] for _ in steps]
    for index, step in enumerate(steps):
        for each in step.inputs:
            users[each].append(index)
    return reachable((index for index, step in enumerate(steps) if is_source(step)), users.__getitem__)


def reachable(starts: Iterable[T], following: Callable[[T], Iterable[T]]) -> set[T]:
    found = set(starts)
    pending = list(found)
    while pending:
        for each in following(pending.pop()):
            if each not in found:
                found.add(each)
                pending.append(each)
    return found


def strides(nodes: Sequence[Node]) -> list[Stride]:
    """How much each node grows from a work-item to its neighbour in dimension 0."""
    found: list[Stride | None] = [None] * len(nodes)
    changed = True
    while changed:  # a phi first takes the stride of the inputs known so far, and loses it if another differs
        changed = False
        for index, node in enumerate(nodes):
            inputs = [found[each] for each in node.inputs]
            known = [each for each in inputs if each is not None]
            if found[index] != "irregular" and (len(known) == len(inputs) or (node.op == "phi" and known)):
                stride = _stride(node, known, [nodes[each] for each in node.inputs])
                if stride != found[index]:
                    found[index] = stride if found[index] is None or stride == "scaled" else "irregular"
                    changed = True
    return ["irregular" if stride is None else stride for stride in found]


def _stride(node: Node, inputs: list[Stride], sources: list[Node]) -> Stride:
    if node.op == "local_id":
        return int(node.value == 0)
    if node.op == "data" and (node.value == "atomic" or (node.varies and not inputs)):
        return "irregular"
    if all(each == 0 for each in inputs):
        return 0
    if "irregular" in inputs:
        return "irregular"
    if node.op in ("phi", "select"):
        choices = set(inputs[node.op == "select" :])
        return choices.pop() if len(choices) == 1 else "scaled" if "scaled" in choices else "irregular"
    if node.op in _WIDTH_CHANGES:
        return inputs[0]
    if node.op in ("smin", "smax", "umin", "umax") and 0 in inputs:  # a clamp holds few work-items
        return inputs[0] or inputs[1]
    return _of_arithmetic(node, inputs, sources) if len(inputs) == 2 else "irregular"


def _of_arithmetic(node: Node, inputs: list[Stride], sources: list[Node]) -> Stride:
    left, right = inputs
    if node.op in ("add", "sub", "or"):
        if isinstance(left, int) and isinstance(right, int):
            return left - right if node.op == "sub" else left + right
        return "scaled"
    if node.op == "mul" and left == 0:
        left, right, sources = right, left, sources[::-1]
    if right != 0:
        return "irregular"
    constant = sources[1].value if sources[1].op == "constant" else None
    if not isinstance(constant, int) or not isinstance(left, int):
        wraps = node.op in ("and", "urem", "srem")
        return "scaled" if node.op in ("mul", "shl") else left if wraps else "irregular"
    return _with_constant(node, left, constant)


def _with_constant(node: Node, stride: int, constant: int) -> Stride:
    match node.op:
        case "mul":
            return stride * (constant - (1 << node.bits) if constant >> (node.bits - 1) > 0 else constant)
        case "shl" if 0 <= constant < 62 and abs(stride << constant) < 1 << 62:
            return stride << constant
        case "ashr" | "lshr" if 0 <= constant < 64 and stride % (1 << constant) == 0:
            return stride >> constant
        case "and" if constant & stride == stride and constant >= 8 * stride:  # it wraps now and then
            return stride
        case "urem" | "srem" if constant >= 8 * abs(stride):
            return stride
        case "xor" if constant == (1 << node.bits) - 1 or constant == -1:
            return -stride
    return "irregular"
