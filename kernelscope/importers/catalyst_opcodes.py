"""Catalyst's names for TeraScale opcodes, which differ from LLVM's and cover more of the hardware."""

import csv
from fnmatch import fnmatchcase
from pathlib import Path

import msgspec

from kernelscope.listing import Opcode
from kernelscope.targets.terascale.opcodes import OPCODES

with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as _file:
    _PATTERNS = {
        row["opcode"]: OPCODES[row["same_as"]] if row["same_as"] else msgspec.convert(row, Opcode)
        for row in csv.DictReader(_file)
    }


def catalyst_opcode(name: str) -> Opcode | None:
    """The first row of the table that matches, else LLVM's opcode of that name. ``_e`` marks the IEEE form."""
    own = next((opcode for pattern, opcode in _PATTERNS.items() if fnmatchcase(name, pattern)), None)
    return own or OPCODES.get(name.removesuffix("_e") + "_IEEE" if name.endswith("_e") else name)
