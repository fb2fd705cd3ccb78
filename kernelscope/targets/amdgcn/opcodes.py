"""What each opcode of GCN, CDNA and RDNA is."""

import functools
import re
from pathlib import Path

from msgspec import structs

from kernelscope.targets.opcode_table import UNKNOWN_ROW, OpcodeRow, OpcodeTable

_TABLE = OpcodeTable(Path(__file__).with_suffix(".csv"))
_ENCODING = re.compile(r"(_(e32|e64|dpp|sdwa))+$")
_TYPE = re.compile(r"_((?:[biuf]|bf|iu)\d+|dword(?:x\d+)?|[us]?(?:byte|short)\d?)(?![^_])")


@functools.cache
def describe(opcode: str) -> OpcodeRow:
    """The table's row for an opcode as it is printed, with its types added to the meaning."""
    name = _ENCODING.sub("", opcode.lower())
    types, row = _TYPE.findall(name), _TABLE.find(name)
    if row is UNKNOWN_ROW or "*" in row.names:
        row = _TABLE.find(_TYPE.sub("", name))
    if row is UNKNOWN_ROW or not types:
        return row
    unit = "double precision" if "f64" in types and row.unit == "vector ALU" else row.unit
    return structs.replace(row, unit=unit, meaning=f"{row.meaning} ({', '.join(types)})")
