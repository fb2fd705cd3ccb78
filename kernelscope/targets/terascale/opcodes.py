"""The table of TeraScale opcodes."""

from pathlib import Path

from kernelscope.records.listing import Opcode
from kernelscope.records.tables import read_table


class _NamedOpcode(Opcode, frozen=True):
    opcode: str


OPCODES = {
    row.opcode: Opcode(row.kind, row.unit, row.meaning)
    for row in read_table(Path(__file__).with_suffix(".csv"), _NamedOpcode)
}
