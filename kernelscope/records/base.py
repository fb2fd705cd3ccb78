"""The base of all records, and the one that most of them hold."""

import msgspec


class Record(msgspec.Struct, frozen=True, omit_defaults=True, gc=False):
    """A frozen value that can be cached, saved and sent to another process. It holds no cycle for the collector."""


class Frame(Record, frozen=True):
    """A place in the source. ``file`` is None for the cell or file being analysed."""

    line: int
    column: int
    file: str | None = None


def on_line(place: Frame | None) -> str:
    if place is None:
        return ""
    return f" on line {place.line}" + (f" of {place.file}" if place.file else "")
