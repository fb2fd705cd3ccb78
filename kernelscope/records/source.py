"""The text to compile."""

import functools
from pathlib import Path

from msgspec import structs

from kernelscope.records.base import Record
from kernelscope.records.text import check_size, normalise, read_text


class Source(Record, frozen=True):
    """The text to compile. Messages call it ``name``, and number its first line ``first_line``."""

    text: str
    name: str = "source"
    directory: str = "."
    """Where its ``#include`` lines are looked up first."""
    first_line: int = 1
    headers: tuple["Source", ...] = ()
    """Headers that are no files, such as other cells. ``#include`` finds them by name, before any file."""
    before: tuple["Source", ...] = ()
    after: tuple["Source", ...] = ()
    """The other files of a program of several, compiled as one text with this."""
    original: str = ""
    """What the user wrote, if ``text`` is a translation of it with the same line numbers."""
    language: str = "opencl"
    """What the user wrote it in: a folder of ``kernelscope/languages``."""

    @staticmethod
    def from_text(text: str, name: str = "source", first_line: int = 1) -> "Source":
        check_size(name, len(text))
        return Source(normalise(text), name, str(Path.cwd()), first_line)

    @staticmethod
    def from_file(path: Path) -> "Source":
        return Source(read_text(path), path.name, str(path.expanduser().resolve().parent))

    @property
    def as_written(self) -> "Source":
        """The user's own text, where this is a translation of it."""
        return structs.replace(self, text=self.original) if self.original else self

    def line(self, number: int | None) -> str:
        """The text of a line; empty if there is no such line."""
        lines, index = _lines(self.text), (number or 0) - self.first_line
        return lines[index] if 0 <= index < len(lines) else ""


@functools.lru_cache(maxsize=8)
def _lines(text: str) -> list[str]:
    return text.split("\n")
