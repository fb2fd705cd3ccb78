"""A work-item's spill slots, and the machine instructions that reach them."""

from kernelscope.targets.terascale.abi import REGISTER_BYTES, SPILL_BASE
from kernelscope.targets.terascale.scratch.mir import Function, MachineInstruction, parse_operation
from kernelscope.targets.terascale.scratch.pressure import ANY_CHANNEL, X_CHANNEL, channels

MAX_FRAME_BYTES = 1 << 16  # a fetch has 16 bits for its offset
_CONSTANTS = 2048  # how LLVM numbers the first word of the first constant buffer
_GROUP_COUNTS, _LOCAL_SIZES = _CONSTANTS, _CONSTANTS + 6


def _source(register: str, selector: int = -1, with_abs: bool = True) -> str:
    return f"{register}, 0, 0, {'0, ' * with_abs}{selector}"


def _binary(opcode: str, result: int, left: int, literal: int) -> str:
    sources = f"{_source(f'%{left}')}, {_source('$alu_literal_x')}"
    return f"%{result} = {opcode} 0, 0, 1, 0, 0, 0, {sources}, 1, $pred_sel_off, {literal}, 0"


def _multiply_add(result: int, left: str, factor: tuple[str, int], addend: str, literal: int = 0) -> str:
    sources = ", ".join(_source(*source, with_abs=False) for source in ((left, -1), factor, (addend, -1)))
    return f"%{result} = MULADD_UINT24_eg 0, 0, {sources}, 1, $pred_sel_off, {literal}, 0"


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
        slot = (1 << words) - 1
        while slot & taken:
            slot <<= words
        self._words = max(self._words, slot.bit_length())
        return slot

    def store(self, register: int, slot: int, location: str | None) -> list[MachineInstruction]:
        bits, address = 32 * self._width(register), self._function.new_register(X_CHANNEL)
        lines = [_binary("ADD_INT", address, self._word_address, _first_word(slot))]
        if bits == 32:
            lines.append(f"%{(in_x := self._function.new_register(X_CHANNEL))} = COPY %{register}")
            register = in_x
        write = f"RAT_STORE_DWORD{bits} %{register}, %{address}"
        lines.append(write if self._is_cayman else f"RAT_WRITE_CACHELESS_{bits}_eg %{register}, %{address}, 0")
        return self._marked(lines, "spill", location)

    def load(self, register: int, slot: int, location: str | None) -> list[MachineInstruction]:
        bits, offset = 32 * self._width(register), 4 * _first_word(slot)
        fetch = f"VTX_READ_{bits}_{'cm' if self._is_cayman else 'eg'}"
        if bits > 32:
            return self._marked([f"%{register} = {fetch} %{self._byte_address}, {offset}, 1"], "reload", location)
        in_x = self._function.new_register(X_CHANNEL)  # a one-word fetch overwrites its own address
        lines = [f"%{in_x} = COPY %{self._byte_address}", f"%{in_x} = {fetch} %{in_x}, {offset}, 1"]
        return self._marked([*lines, f"%{register} = COPY %{in_x}"], "reload", location)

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

    def _marked(self, lines: list[str], kind: str, location: str | None) -> list[MachineInstruction]:
        markers = self._function.markers
        marked = f"!DILocation(line: 1, scope: {markers[kind]}, inlinedAt: {location or markers['nowhere']})"
        return [parse_operation(f"{line}, debug-location {marked}") for line in lines]


def _first_word(slot: int) -> int:
    return (slot & -slot).bit_length() - 1
