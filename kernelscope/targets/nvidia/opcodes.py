"""What each opcode of SASS is."""

from pathlib import Path

from kernelscope.targets.opcode_table import OpcodeRow, OpcodeTable

_TABLE = OpcodeTable(Path(__file__).with_suffix(".csv"))


def describe(opcode: str) -> OpcodeRow:
    """The table's row for an opcode, with or without its modifiers, as in ``IMAD.WIDE``."""
    return _TABLE.find(opcode.partition(".")[0])
