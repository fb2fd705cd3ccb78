"""Count the copies of each source operation, which is how unrolling shows once its loop is gone. Runs in a worker."""

from collections import Counter
from collections.abc import Container

from kernelscope.ir.capi import Ref
from kernelscope.ir.facts.locations import Locations
from kernelscope.records.base import Frame
from kernelscope.records.facts import Copies

# The optimiser adds and merges addresses, casts and shuffles freely. These it keeps, the first most surely.
_STEADY = ("store", "load", "call", "fdiv", "fmul", "fadd", "fsub", "xor", "select", "mul", "add", "sub")


def copies_of(
    operations: Counter[tuple[Ref | None, str]], locations: Locations, builtins: Container[Frame]
) -> tuple[Copies, ...]:
    """From the number of instructions with each debug location and opcode."""
    counts: dict[tuple[Frame, ...], Counter[str]] = {}
    for (location, op), count in operations.items():
        if op in _STEADY and (frames := locations.read(location)[0]):
            counts.setdefault(frames, Counter())[op] += count
    return tuple(_copies(frames, each, builtin=frames[0] in builtins) for frames, each in counts.items())


def _copies(frames: tuple[Frame, ...], counts: Counter[str], *, builtin: bool) -> Copies:
    """All of a builtin's operations have one place, so its rarest is the one to count."""
    return Copies(frames, min(counts.values()) if builtin else counts[min(counts, key=_STEADY.index)], builtin)
