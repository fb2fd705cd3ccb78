"""Find bundles and clauses that LLVM should not have formed. Such a kernel needs kernelscope's own allocation."""

import itertools
from collections.abc import Sequence

from kernelscope.records.listing import Instruction
from kernelscope.targets.terascale.assembly import parse_assembly

_INDEXED = "AR.x)."


def indexes_registers(assembly: str) -> bool:
    return _INDEXED in assembly


def has_hazard(assembly: str) -> bool:
    """Whether a value is used to index, or is written by index, too close to another access."""
    if _INDEXED not in assembly and "VTX_READ_64" not in assembly:
        return False
    code = parse_assembly(assembly, vliw_width=5).code  # the width only names the slots
    clauses = itertools.groupby((each for each in code if each.kind == "fetch"), lambda fetch: fetch.clause)
    return _misses_indexed_write(code) or any(dependent_fetch(list(clause)) is not None for _, clause in clauses)


def dependent_fetch(clause: Sequence[Instruction]) -> int | None:
    """The position of a fetch whose address comes from its own clause. LLVM overlooks results of two words."""
    pending: set[str] = set()
    for position, fetch in enumerate(clause):
        if fetch.opcode.startswith("VTX_") and pending.intersection(fetch.reads):
            return position
        pending.update(fetch.writes)
    return None


def _misses_indexed_write(code: Sequence[Instruction]) -> bool:
    """A private array that stays in registers is written through the address register.

    LLVM does not know which register that reaches, and may bundle the write with a later access to an element.
    """
    # An element of an array is only ever moved, so a register that any other opcode uses is not one.
    ordinary = {name for each in code if each.opcode != "MOV" for name in each.reads + each.writes}
    for _, bundle in itertools.groupby(code, lambda instruction: instruction.bundle):
        channel = None
        for instruction in bundle:
            names = set(instruction.reads + instruction.writes) - ordinary
            if channel and (_INDEXED in instruction.text or any(name.endswith(channel) for name in names)):
                return True
            channel = channel or instruction.text.partition(",")[0].partition(_INDEXED)[2][:1]
    return False
