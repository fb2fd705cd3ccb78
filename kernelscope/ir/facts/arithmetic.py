"""Arithmetic that is slow for its types: integer division by a variable, and doubles. Runs in a worker."""

import ctypes
import functools
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from msgspec import structs

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.facts.dependence import reachable
from kernelscope.ir.facts.slicing import opcode_of
from kernelscope.ir.module import DOUBLE_KIND, VECTOR_KIND, element_type, lanes, operands, users
from kernelscope.records.base import Frame
from kernelscope.records.facts import Division, DoubleUse, Facts

Placer = Callable[[Ref], tuple[tuple[Frame, ...], bool]]
"""Gives an instruction's frames, and whether it lies in a builtin."""

_DIVISIONS = ("udiv", "sdiv", "urem", "srem")
_CONVERSIONS = ("fpext", "fptrunc", "sitofp", "uitofp", "fptosi", "fptoui")
_OPAQUE = ("load", "call", "phi", "atomicrmw", "cmpxchg", "data")
_NAMES_DOUBLE = re.compile(rb"(\b|_)double")


class Arithmetic:
    """Collects from the instructions of a kernel whose calls are all inlined. ``arguments`` names its parameters."""

    def __init__(self, arguments: Mapping[Ref, str], place: Placer) -> None:
        self._arguments, self._place = arguments, place
        self._divisions: Counter[Division] = Counter()
        self._doubles: Counter[DoubleUse] = Counter()

    @property
    def divisions(self) -> tuple[Division, ...]:
        return tuple(structs.replace(each, count=count) for each, count in self._divisions.items())

    @property
    def doubles(self) -> tuple[DoubleUse, ...]:
        return tuple(structs.replace(each, count=count) for each, count in self._doubles.items())

    def read(self, block: int, instruction: Ref, op: str) -> None:
        if op in _DIVISIONS:
            self._read_division(block, instruction, op)
        elif op in ("store", "fcmp", "fptrunc", "fptosi", "fptoui"):
            if _is_double(llvm.GetOperand(instruction, 0)):
                self._read_double(block, instruction, op)
        elif _is_double(instruction):
            self._read_double(block, instruction, op)

    def _read_division(self, block: int, instruction: Ref, op: str) -> None:
        divisor, (frames, builtin) = llvm.GetOperand(instruction, 1), self._place(instruction)
        if frames and not builtin and not llvm.IsAConstant(divisor):
            leaves = [each for each in reachable([divisor], _computed_from) if not _computed_from(each)]
            names = {self._arguments.get(each) for each in leaves if not llvm.IsAConstant(each)}
            known = () if None in names else tuple(sorted(filter(None, names)))
            bits = int(llvm.GetIntTypeWidth(element_type(instruction)))
            self._divisions[Division(block, frames, False, bits, op.endswith("rem"), known)] += lanes(instruction)

    def _read_double(self, block: int, instruction: Ref, op: str) -> None:
        frames, builtin = self._place(instruction)
        inputs = [each for each in operands(instruction) if _is_double(each)]
        if op == "phi":
            if frames := self._carried_at(instruction):
                self._doubles[DoubleUse(block, frames, False, "variable")] += 1
            return
        is_given = op in ("load", "store", "atomicrmw") or any(each in self._arguments for each in inputs)
        literal = next(_literals(inputs), None)
        role = "data" if is_given else "conversion" if op in _CONVERSIONS else "arithmetic"
        self._doubles[DoubleUse(block, frames, builtin, role, None if builtin else literal)] += 1

    def _carried_at(self, phi: Ref) -> tuple[Frame, ...]:
        """Where the user's arithmetic updates a phi from itself, as it does a double that is summed in a loop."""

        def onward(value: Ref) -> list[Ref]:
            return [each for each in users(value) if _is_double(each)]

        if any(map(self._is_users_arithmetic, onward(phi))) and phi in (cycle := reachable(onward(phi), onward)):
            return next((self._place(x)[0] for x in operands(phi) if x in cycle and self._is_users_arithmetic(x)), ())
        return ()

    def _is_users_arithmetic(self, value: Ref) -> bool:
        frames, builtin = self._place(value)
        return bool(frames) and not builtin and opcode_of(value) != "phi"


def with_headers_read(facts: Facts, includes: Sequence[str]) -> Facts:
    """A report does not keep the text of included files, so what it needs to know of them is noted now."""

    @functools.cache
    def is_silent(file: str) -> bool:
        paths = [path for path in map(Path, includes) if path.name == Path(file).name]
        try:
            return bool(paths) and not any(_NAMES_DOUBLE.search(path.read_bytes()) for path in paths)
        except OSError:
            return False

    def noted(use: DoubleUse) -> DoubleUse:
        file = use.frames[0].file if use.frames else None
        return structs.replace(use, is_unnamed=True) if file and is_silent(file) else use

    return structs.replace(facts, doubles=tuple(map(noted, facts.doubles)))


def _computed_from(value: Ref) -> list[Ref]:
    return operands(value) if llvm.IsAInstruction(value) and opcode_of(value) not in _OPAQUE else []


def _literals(inputs: Sequence[Ref]) -> Iterator[float]:
    for each in filter(llvm.IsAConstant, inputs):
        is_vector = llvm.GetTypeKind(llvm.TypeOf(each)) == VECTOR_KIND
        if (number := llvm.GetAggregateElement(each, 0) if is_vector else each) and llvm.IsAConstantFP(number):
            yield float(llvm.ConstRealGetDouble(number, ctypes.byref(ctypes.c_int())))


def _is_double(value: Ref) -> bool:
    return bool(llvm.GetTypeKind(element_type(value)) == DOUBLE_KIND)
