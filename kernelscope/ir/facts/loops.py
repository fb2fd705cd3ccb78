"""What the IR says of a loop beyond its shape: its place, and how often LLVM unrolled it. Runs in a worker."""

import math
from collections import Counter
from collections.abc import Iterable

from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.facts.locations import Locations, instructions_in
from kernelscope.ir.facts.slicing import opcode_of
from kernelscope.ir.module import Module, callee_name, lanes, operands
from kernelscope.records import Frame

_ANCHORS = ("load", "store", "fadd", "fsub", "fmul", "mul", "xor", "atomicrmw")
_EXPANDED = ("udiv", "sdiv", "urem", "srem", "fdiv", "frem", "call")
_LOCATION_KIND = 5


def anchors_of(block: Ref, locations: Locations) -> Counter[tuple[Frame, ...]]:
    """The operations of a block that a back end neither removes nor expands, by place."""
    counts: Counter[tuple[Frame, ...]] = Counter()
    spoiled: set[tuple[Frame, ...]] = {()}
    for instruction in instructions_in(block):
        op, frames = opcode_of(instruction), locations.frames(instruction)
        if op in _ANCHORS or callee_name(instruction).startswith(("llvm.fma.", "llvm.fmuladd.")):
            counts[frames] += 1 if op in ("load", "store") else lanes(instruction)
        elif op in _EXPANDED:
            spoiled.add(frames)
    return Counter({frames: count for frames, count in counts.items() if frames not in spoiled})


def statement_of(module: Module, latch: Ref, locations: Locations) -> tuple[Frame, ...]:
    """Where the loop's statement begins, from the branch that closes it."""
    if described := llvm.GetMetadata(latch, llvm.GetMDKindIDInContext(module.context, b"llvm.loop", 9)):
        parts = array([0] * llvm.GetMDNodeNumOperands(described))
        llvm.GetMDNodeOperands(described, parts)
        for part in map(llvm.ValueAsMetadata, filter(None, parts)):
            if llvm.GetMetadataKind(part) == _LOCATION_KIND:
                return locations.read(part)[0]
    return locations.frames(latch)


def unroll_factor(header: Ref, copies: Iterable[int]) -> int:
    """An unrolled loop has so many ``copies`` of each operation, and its counters take steps as long."""
    steps = [
        llvm.ConstIntGetSExtValue(step)
        for phi in instructions_in(header)
        if llvm.IsAPHINode(phi)
        for value in operands(phi)
        if opcode_of(value) == "add" and llvm.GetOperand(value, 0) == phi
        if llvm.IsAConstantInt(step := llvm.GetOperand(value, 1))
    ]
    return math.gcd(min(copies, default=1), *steps) if steps else 1
