"""A work-item's spill slots, and the machine instructions that reach them."""

import functools

from kernelscope.targets.terascale.abi import REGISTER_BYTES, SPILL_BASE
from kernelscope.targets.terascale.scratch.mir import Function, MachineInstruction, Operand, parse_operation
from kernelscope.targets.terascale.scratch.pressure import ANY_CHANNEL, X_CHANNEL, channels

MAX_FRAME_BYTES = 1 << 16  # a fetch has 16 bits for its offset
_CONSTANTS = 2048  # how LLVM numbers the first word of the first constant buffer
_GROUP_COUNTS, _LOCAL_SIZES = _CONSTANTS, _CONSTANTS + 6


def _source(register: str, selector: int = -1, with_abs: bool = True) -> str:
    return f"{register}, 0, 0, {'0, ' * with_abs}{selector}"


def _binary(opcode: str, result: int, left: int, literal: int | str) -> str:
    sources = f"{_source(f'%{left}')}, {_source('$alu_literal_x')}"
    return f"%{result} = {opcode} 0, 0, 1, 0, 0, 0, {sources}, 1, $pred_sel_off, {literal}, 0"


def _multiply_add(result: int, left: str, factor: tuple[str, int], addend: str, literal: int = 0) -> str:
    sources = ", ".join(_source(*source, with_abs=False) for source in ((left, -1), factor, (addend, -1)))
    return f"%{result} = MULADD_UINT24_eg 0, 0, {sources}, 1, $pred_sel_off, {literal}, 0"


class _Form:
    """An instruction that is parsed once and made many times. It may have ``{}`` for a number."""

    def __init__(self, text: str) -> None:
        self._parsed = parse_operation(text)

    def of(self, registers: tuple[int, int], location: str, number: int = 0) -> MachineInstruction:
        first, second = self._parsed.operands
        operands = Operand(registers[0], *first[1:]), Operand(registers[1], *second[1:])
        return MachineInstruction(self._parsed.opcode, self._parsed.template.format(number), operands, location)


_form = functools.cache(_Form)
_ADD, _COPY = _Form(_binary("ADD_INT", 0, 1, "{}")), _Form("%0 = COPY %1")


class SpillFrame:
    """Slots are counted in 32-bit words. A set of them is a bit mask."""

    def __init__(self, function: Function, is_cayman: bool) -> None:
        self._function = function
        self._is_cayman = is_cayman
        self._words = 0
        # Fetches address bytes and writes address words, so the frame's address is kept in both forms.
        self._byte_address = function.new_register(X_CHANNEL)
        self._word_address = function.new_register(ANY_CHANNEL)

    @property
    def size(self) -> int:
        """In bytes, rounded up to whole registers."""
        return 4 * self._words + -4 * self._words % REGISTER_BYTES

    def allocate(self, register: int, taken: int) -> int:
        """The lowest aligned slot for a register that is clear of ``taken``."""
        words = self._width(register)
        ones = (1 << words) - 1
        free = ((1 << words * (taken.bit_length() // words + 2)) - 1) // ones  # each slot's first word, and one more
        for word in range(words):
            free &= ~(taken >> word)
        slot = (free & -free) * ones
        self._words = max(self._words, slot.bit_length())
        return slot

    def store(self, register: int, slot: int, location: str | None) -> list[MachineInstruction]:
        bits, address = 32 * self._width(register), self._function.new_register(X_CHANNEL)
        marked = self._marked("spill", location)
        code = [_ADD.of((address, self._word_address), marked, _first_word(slot))]
        if bits == 32:
            code.append(_COPY.of((in_x := self._function.new_register(X_CHANNEL), register), marked))
            register = in_x
        write = f"RAT_STORE_DWORD{bits} %0, %1" if self._is_cayman else f"RAT_WRITE_CACHELESS_{bits}_eg %0, %1, 0"
        return [*code, _form(write).of((register, address), marked)]

    def load(self, register: int, slot: int, location: str | None) -> list[MachineInstruction]:
        bits, offset, marked = 32 * self._width(register), 4 * _first_word(slot), self._marked("reload", location)
        fetch = _form(f"%0 = VTX_READ_{bits}_{'cm' if self._is_cayman else 'eg'} %1, {{}}, 1")
        if bits > 32:
            return [fetch.of((register, self._byte_address), marked, offset)]
        in_x = self._function.new_register(X_CHANNEL)  # a one-word fetch overwrites its own address
        copy_in, copy_out = _COPY.of((in_x, self._byte_address), marked), _COPY.of((register, in_x), marked)
        return [copy_in, fetch.of((in_x, in_x), marked, offset), copy_out]

    def write_prologue(self) -> None:
        """Work out the frame's address on entry, from the work-item's number as ``abi`` defines it."""
        entry, new = self._function.blocks[0], self._function.new_register
        indices = [f"$t{gpr}_{axis}" for gpr in (1, 0) for axis in "zyx"]
        sizes = [first + axis for first in (_GROUP_COUNTS, _LOCAL_SIZES) for axis in (2, 1, 0)]
        entry.live_in = list(dict.fromkeys(entry.live_in + indices))
        lines, number = [], indices[0]
        for index, size in zip(indices[1:], sizes[1:], strict=True):
            lines.append(_multiply_add(result := new(ANY_CHANNEL), number, ("$alu_const", size), index))
            number = f"%{result}"
        lines += [
            _multiply_add(offset := new(ANY_CHANNEL), number, ("$alu_literal_x", -1), "$zero", self.size),
            _binary("ADD_INT", self._byte_address, offset, SPILL_BASE - (1 << 32)),
            _binary("LSHR_eg", self._word_address, self._byte_address, 2),
        ]
        entry.operations[:0] = map(parse_operation, lines)

    def _width(self, register: int) -> int:
        return len(channels(self._function.classes[register]))

    def _marked(self, kind: str, location: str | None) -> str:
        markers = self._function.markers
        return f"!DILocation(line: 1, scope: {markers[kind]}, inlinedAt: {location or markers['nowhere']})"


def _first_word(slot: int) -> int:
    return (slot & -slot).bit_length() - 1
