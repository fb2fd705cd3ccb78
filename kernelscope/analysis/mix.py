"""The instructions of a listing, counted by functional unit."""

from collections import Counter
from dataclasses import dataclass

from kernelscope.records.listing import UNKNOWN_OPCODE, Kind, Listing


@dataclass(frozen=True)
class Unit:
    """The instructions in the code that one unit runs, whatever their trips. ``opcodes`` has the commonest first."""

    name: str
    kind: Kind
    opcodes: tuple[tuple[str, int], ...]

    @property
    def count(self) -> int:
        return sum(count for _, count in self.opcodes)


@dataclass(frozen=True)
class Mix:
    """``units`` has the busiest first. An unknown opcode is in ``unknown`` and in no unit."""

    units: tuple[Unit, ...]
    unknown: tuple[tuple[str, int], ...]


def instruction_mix(listing: Listing) -> Mix:
    by_unit: dict[tuple[str, Kind], list[tuple[str, int]]] = {}
    unknown = []
    for name, count in Counter(instruction.opcode for instruction in listing.code).most_common():
        opcode = listing.opcodes.get(name, UNKNOWN_OPCODE)
        if opcode.kind == "unknown":
            unknown.append((name, count))
        else:
            by_unit.setdefault((opcode.unit, opcode.kind), []).append((name, count))
    units = [Unit(name, kind, tuple(opcodes)) for (name, kind), opcodes in by_unit.items()]
    return Mix(tuple(sorted(units, key=lambda unit: -unit.count)), tuple(unknown))
