"""Spill registers to scratch memory, which LLVM's R600 back end cannot do.

This rewrites scheduled machine IR so that few enough values are live at once.
In each block, the value evicted is the one whose next use is furthest away. Each stay of a value in a
register gets a new virtual register, so the allocator need not put it back where it was.
"""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kernelscope.errors import BuildError
from kernelscope.targets.terascale.scratch.frame import MAX_FRAME_BYTES, SpillFrame
from kernelscope.targets.terascale.scratch.mir import Function, MachineInstruction, Operand
from kernelscope.targets.terascale.scratch.pressure import BlockLiveness, Pressure, channels, find_liveness
from kernelscope.targets.terascale.scratch.rematerialisation import find_recipes
from kernelscope.targets.terascale.scratch.spill_candidates import CandidateChooser

_BRANCHES = ("PRED_X", "JUMP_COND", "JUMP", "RETURN")
_IN_MEMORY = math.inf
"""The next use of a value that the block has done with, and that later blocks expect in memory."""


@dataclass(frozen=True)
class _Plan:
    """What the blocks of a function agree on."""

    function: Function
    frame: SpillFrame
    limit: int
    spill_candidates: set[int]
    slots: dict[int, int]
    recipes: dict[int, tuple[MachineInstruction, ...]]
    """The instructions that make each value that is cheap to rematerialise."""
    widths: dict[int, int]


class Spiller:
    """It reads a function once, for however many limits are tried. Predicates must be set last in their blocks."""

    def __init__(self, function: Function, is_cayman: bool) -> None:
        self._original, self._is_cayman = function, is_cayman
        self._liveness, self._recipes = find_liveness(function), find_recipes(function)
        self._chooser = CandidateChooser(function, self._liveness, self._recipes)
        self._widths = {register: len(channels(kind)) for register, kind in function.classes.items()}

    def within(self, limit: int) -> tuple[Function, int]:
        """A copy whose live values fit ``limit`` GPRs, and the bytes of scratch that a work-item needs."""
        function, liveness, recipes = self._original.copy(), self._liveness, self._recipes
        frame, spill_candidates = SpillFrame(function, self._is_cayman), self._chooser.choose(limit)
        # Values whose blocks do not overlap share a slot.
        slots: dict[int, int] = {}
        taken = [0] * len(liveness)
        for register in sorted(spill_candidates - recipes.keys()):
            blocks = [index for index, live in enumerate(liveness) if register in live.entry or register in live.exit]
            slots[register] = frame.allocate(register, _union(taken[index] for index in blocks))
            for index in blocks:
                taken[index] |= slots[register]
        plan = _Plan(function, frame, limit, spill_candidates, slots, recipes, self._widths)
        for block, live, in_use in zip(function.blocks, liveness, taken, strict=True):
            block.operations = _BlockSpiller(plan, live, in_use).rewrite(block.operations)
        if frame.size > MAX_FRAME_BYTES:
            raise BuildError("unsupported", f"The kernel spills more than {MAX_FRAME_BYTES >> 10} KiB. Unroll it less.")
        if frame.size:
            frame.write_prologue()
        return function, frame.size


class _BlockSpiller:
    def __init__(self, plan: _Plan, live: BlockLiveness, taken: int) -> None:
        self._plan, self._live, self._taken = plan, live, taken
        self._held = {register: register for register in sorted(live.entry - plan.spill_candidates)}
        """The virtual register that now holds each value."""
        self._unsaved = set(self._held)
        self._pressure = Pressure(plan.function.classes, self._held)
        self._next_use: dict[int, float] = {}
        self._slots: dict[int, int] = {}
        """Slots that are borrowed for part of this block."""
        self._made_at: dict[int, str | None] = {}
        self._position = 0
        self._location: str | None = None
        self._output: list[MachineInstruction] = []

    def rewrite(self, operations: list[MachineInstruction]) -> list[MachineInstruction]:
        end = next((i for i, operation in enumerate(operations) if operation.opcode in _BRANCHES), len(operations))
        leaving = sorted(self._live.exit - self._plan.spill_candidates)
        self._location = next((operation.location for operation in operations if operation.location), None)
        later_uses = self._look_ahead(operations, end)
        for position, operation in enumerate(operations):
            self._position, self._location = position, operation.location or self._location
            if position == end:
                self._fetch([*leaving, *operation.reads])
            self._run(operation, later_uses[position])
        self._fetch(leaving)
        # The successors know each value by its first name.
        first_names = {self._held[register]: register for register in leaving}
        return [_renamed(operation, first_names) for operation in self._output]

    def _look_ahead(self, operations: Sequence[MachineInstruction], end: int) -> list[dict[int, float | None]]:
        """For each operation, when each of its registers is next read; None if never."""
        upcoming = self._next_use
        upcoming.update(
            {r: _IN_MEMORY if r in self._plan.spill_candidates else len(operations) for r in self._live.exit}
        )
        later_uses: list[dict[int, float | None]] = []
        for position, operation in reversed(list(enumerate(operations))):
            later_uses.append({register: upcoming.get(register) for register in (*operation.reads, *operation.writes)})
            for register in operation.writes:
                upcoming.pop(register, None)
            upcoming.update(dict.fromkeys(operation.reads, min(position, end)))
        return later_uses[::-1]

    def _run(self, operation: MachineInstruction, later_uses: dict[int, float | None]) -> None:
        reads, writes = operation.reads, operation.writes
        self._fetch(reads)
        names = {register: self._held[register] for register in reads}
        for register in names.keys() - set(writes):
            if later_uses[register] is None:
                self._drop(register)
        for register in writes:
            if register not in self._held:
                self._admit(register, later_uses)
            names[register] = self._held[register]
            self._unsaved.add(register)
            self._made_at[register] = self._location
            self._return_slot(register)
        self._output.append(_renamed(operation, names))
        for register, use in later_uses.items():
            if use is None:
                self._drop(register)
            elif use == _IN_MEMORY:
                self._evict(register)
            else:
                self._next_use[register] = use

    def _fetch(self, registers: Sequence[int]) -> None:
        """Bring values into registers."""
        for register in registers:
            if register not in self._held:
                name = self._admit(register, registers)
                if recipe := self._plan.recipes.get(register):
                    names = {step.writes[0]: self._plan.function.register_like(step.writes[0]) for step in recipe[:-1]}
                    self._output += [_renamed(step, names | {register: name}) for step in recipe]
                else:
                    self._output += self._plan.frame.load(name, self._slot(register), self._location)

    def _admit(self, register: int, needed: Iterable[int]) -> int:
        """Make room for a value without evicting those that are ``needed``, and name its register."""
        self._pressure.add(register)
        limit, kept = self._plan.limit, set(needed)
        while self._pressure.gprs > limit:
            victims = [held for held in self._held if held not in kept]
            if not self._pressure.is_full(limit):
                victims = [held for held in victims if self._pressure.is_eased_by(held, limit)]
            if not victims:
                break
            self._evict(self._best_victim(victims))
        self._held[register] = self._plan.function.register_like(register)
        return self._held[register]

    def _best_victim(self, victims: list[int]) -> int:
        """Evicting a value buys its channels until its next use. Rematerialising beats any reload."""
        widths, next_use, now = self._plan.widths, self._next_use, self._position
        victims = [each for each in victims if each in self._plan.recipes] or victims
        gains = [widths[each] * (next_use[each] - now) for each in victims]
        return victims[gains.index(max(gains))]

    def _evict(self, register: int) -> None:
        name = self._held.pop(register)
        self._pressure.remove(register)
        if register in self._unsaved and register not in self._plan.recipes:
            self._output += self._plan.frame.store(
                name, self._slot(register), self._made_at.get(register, self._location)
            )
        self._unsaved.discard(register)

    def _drop(self, register: int) -> None:
        """Forget a value that is dead."""
        if self._held.pop(register, None) is not None:
            self._pressure.remove(register)
        self._unsaved.discard(register)
        self._return_slot(register)

    def _slot(self, register: int) -> int:
        if register in self._plan.slots and (register in self._live.entry or register in self._live.exit):
            return self._plan.slots[register]
        if register not in self._slots:
            self._slots[register] = self._plan.frame.allocate(register, self._taken)
            self._taken |= self._slots[register]
        return self._slots[register]

    def _return_slot(self, register: int) -> None:
        self._taken &= ~self._slots.pop(register, 0)


def _renamed(operation: MachineInstruction, names: dict[int, int]) -> MachineInstruction:
    if names.keys().isdisjoint([operand.register for operand in operation.operands]):
        return operation
    operands = tuple(
        [Operand(names.get(o.register, o.register), o.lane, o.flags, o.is_written) for o in operation.operands]
    )
    return MachineInstruction(operation.opcode, operation.template, operands, operation.location, operation.memory)


def _union(masks: Iterable[int]) -> int:
    union = 0
    for mask in masks:
        union |= mask
    return union
