"""Compute the nodes of a kernel's facts, for many work-items at once.

A value is one number, or an array with one for each sampled work-item. Integers narrower than 64 bits are
held without their sign.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from kernelscope.records.facts import Node

Value = Any
"""A NumPy scalar or array, of int64 or float64."""

_PLAIN: dict[str, Callable[..., Value]] = {
    **dict.fromkeys(("add", "fadd"), np.add),
    **dict.fromkeys(("sub", "fsub"), np.subtract),
    **dict.fromkeys(("mul", "fmul"), np.multiply),
    **dict.fromkeys(("umin", "fmin"), np.minimum),
    **dict.fromkeys(("umax", "fmax"), np.maximum),
    **dict.fromkeys(("zext", "trunc", "inttoptr", "addrspacecast"), np.positive),
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "shl": np.left_shift,
    "udiv": np.floor_divide,
    "urem": np.remainder,
    "fdiv": np.divide,
    "frem": np.fmod,
    "fneg": np.negative,
    "fabs": np.abs,
    "floor": np.floor,
    "ceil": np.ceil,
    "rint": np.rint,
    "ftrunc": np.trunc,
    "sqrt": np.sqrt,
    "lshr": lambda value, by: (value.astype(np.uint64) >> by.astype(np.uint64)).astype(np.int64),
    "fma": lambda left, right, addend: left * right + addend,
    "select": lambda test, left, right: np.where(test, left, right) if test.ndim else left if test else right,
    "uitofp": lambda value: value.astype(np.float64),
    **dict.fromkeys(("fptosi", "fptoui"), lambda value: np.nan_to_num(value).astype(np.int64)),
}
_SIGNED: dict[str, Callable[..., Value]] = {
    "sext": np.positive,
    "ashr": np.right_shift,
    "srem": np.fmod,
    "smin": np.minimum,
    "smax": np.maximum,
    "sdiv": lambda left, right: (left - np.fmod(left, right)) // right,
    "abs": lambda value, _: np.abs(value),
    "sitofp": lambda value: value.astype(np.float64),
}
_TESTS = {"eq": np.equal, "ne": np.not_equal, "gt": np.greater, "ge": np.greater_equal}
_TESTS |= {"lt": np.less, "le": np.less_equal}
_MIX = np.int64(0x2545_F491_4F6C_DD1D)


def compute(node: Node, inputs: Sequence[Value], source: Node) -> Value:
    """The result of an operation. ``source`` is its first input's node, which gives the type."""
    if node.op in _PLAIN:
        return wrapped(_PLAIN[node.op](*inputs), node)
    if node.op in _SIGNED:
        return wrapped(_SIGNED[node.op](*(signed(each, source) for each in inputs)), node)
    if node.op == "bitcast":
        return _reinterpreted(inputs[0], source, node)
    test = str(node.value)
    if test in ("true", "false"):
        return np.int64(test == "true")
    if test[0] == "s":
        inputs = [signed(each, source) for each in inputs]
    elif test[0] == "u" and source.bits == 64:
        inputs = [each.astype(np.uint64) for each in inputs]
    return _TESTS[test[-2:]](*inputs).astype(np.int64)


def wrapped(value: Value, node: Node) -> Value:
    return value if node.real or node.bits >= 64 else value & ((1 << node.bits) - 1)


def signed(value: Value, node: Node) -> Value:
    return value if node.real or node.bits >= 64 else (value << (64 - node.bits)) >> (64 - node.bits)


def number(value: float, node: Node) -> Value:
    if node.real:
        return np.float64(value)
    return wrapped(np.int64((int(value) + (1 << 63)) % (1 << 64) - (1 << 63)), node)


def ordinary(seed: Value, node: Node, extent: int) -> Value:
    """Stand-ins for data, equal where the seeds are: numbers from 0.25 to 1, or indices below ``extent``."""
    mixed = (seed + 1) * _MIX
    mixed = ((mixed ^ (mixed >> 29)) * _MIX >> 20) & 0xFF_FFFF_FFFF
    return 0.25 + 0.75 * (mixed % 4096) / 4096 if node.real else wrapped(mixed % extent, node)


def _reinterpreted(value: Value, source: Node, node: Node) -> Value:
    if source.real == node.real:
        return wrapped(value, node)
    real, integer = f"f{node.bits // 8}", f"i{node.bits // 8}"
    if node.real:
        return np.asarray(value).astype(integer).view(real).astype(np.float64)
    return wrapped(np.asarray(value).astype(real).view(integer).astype(np.int64), node)
