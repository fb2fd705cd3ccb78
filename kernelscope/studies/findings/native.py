"""The builtins that have a fast and less exact twin."""

from pathlib import Path

from kernelscope.records.base import Record
from kernelscope.records.facts import Call
from kernelscope.records.tables import read_table


class Twin(Record, frozen=True):
    """``operations`` is about how many instructions the native one takes for each element."""

    name: str
    native: str
    operations: int
    caveat: str = ""


NATIVE = {twin.name: twin for twin in read_table(Path(__file__).with_name("native.csv"), Twin)}


def has_twin(call: Call) -> bool:
    """There are no native functions for doubles."""
    return call.builtin and call.on_floats and call.name in NATIVE
