"""The registers that an instruction of GCN, CDNA or RDNA reads and writes."""

import functools
import re

from kernelscope.targets.amdgcn.opcodes import describe

_REGISTER = re.compile(r"(?<![\w.@$])([vsa])(?:(\d+)(\.[lh])?(?![\w@])|\[(\d+)(?::(\d+))?\])")
_COMMA = re.compile(r",(?![^\[(]*[\])])")
_RETURNS = re.compile(r"\b(glc|sc0)\b|TH_ATOMIC_\w*(RETURN|RT_RETURN)")
_MOVES_LANES = re.compile(r"\b(row_(sh[lr]|bcast)|wave_sh[lr]):")
_MASKS_LANES = re.compile(r"\b(row|bank)_mask:0x[^f]")
_WRITTEN = {"none": 0, "first": 1, "update": 1, "two": 2, "swap": 2}


@functools.lru_cache(maxsize=16384)
def accesses(text: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """What is read and what is written. Two operations joined by ``::`` issue as one instruction."""
    reads: list[str] = []
    writes: list[str] = []
    for operation in text.split("::"):
        opcode, _, rest = operation.strip().partition(" ")
        operands = _COMMA.split(rest)
        count, keeps = _written(opcode, operands, rest)
        written = [name for operand in operands[:count] for name in registers_in(operand)]
        writes += written
        reads += [name for operand in operands[count:] for name in registers_in(operand)] + written * keeps
    return tuple(dict.fromkeys(reads)), tuple(dict.fromkeys(writes))


def registers_in(text: str) -> list[str]:
    names = []
    for file, number, half, first, last in _REGISTER.findall(text):
        if number:
            names.append(f"{file}{number}{half}")
        else:
            names += [f"{file}{index}" for index in range(int(first), min(int(last or first), 1023) + 1)]
    return names


def _written(opcode: str, operands: list[str], text: str) -> tuple[int, bool]:
    """How many leading operands are written, and whether their old value matters."""
    role = describe(opcode).writes
    keeps = role in ("update", "swap") or "UNUSED_PRESERVE" in text or bool(_MASKS_LANES.search(text))
    keeps = keeps or bool(_MOVES_LANES.search(text) and "bound_ctrl" not in text)
    match role:
        case "carry":  # one name is used with and without a carry out, depending on the generation
            return 1 + (len(operands) > 3), keeps
        case "compare":  # RDNA's v_cmpx names no destination
            return int(len(operands) > 2), False
        case "atomic":
            return int(bool(_RETURNS.search(text))), opcode.startswith(("buffer", "image"))
    return _WRITTEN[role], keeps
