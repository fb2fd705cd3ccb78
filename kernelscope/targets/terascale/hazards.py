"""Find a bundle that LLVM should not have formed.

A private array that stays in registers is written through the address register. LLVM's packetizer does not know
which register such a write reaches, and may bundle it with a later access to an element, which then misses it.
"""

import itertools

from kernelscope.targets.terascale.assembly import parse_assembly

_INDEXED = "AR.x)."


def has_indexing_hazard(assembly: str) -> bool:
    if _INDEXED not in assembly:
        return False
    code = parse_assembly(assembly, vliw_width=5).code  # the width only names the slots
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
