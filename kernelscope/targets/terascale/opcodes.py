"""The table of TeraScale opcodes."""

import csv
from pathlib import Path

import msgspec

from kernelscope.listing import Opcode

with Path(__file__).with_suffix(".csv").open(encoding="utf-8", newline="") as _file:
    OPCODES = {row["opcode"]: msgspec.convert(row, Opcode) for row in csv.DictReader(_file)}
