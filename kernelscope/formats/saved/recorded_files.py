"""The files that a notebook's result was built from, and whether those on disk are still the same."""

import contextlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kernelscope.errors import ArgumentError
from kernelscope.formats.saved.plans import absolute_path
from kernelscope.languages.c.includes import pyopencl_headers
from kernelscope.records.base import Record
from kernelscope.records.builds import Entry
from kernelscope.records.confinement import check_readable, confined_to
from kernelscope.records.provenance import relative_path, source_hash
from kernelscope.records.source import Source

MAX_FILES = 10_000
_NO_FILES = ("source", "cell")  # the names that text is given


class RecordedFile(Record, frozen=True):
    """``path`` is relative to the notebook's folder. Encodings and line ends play no part in ``digest``."""

    path: str
    digest: str
    is_source: bool = False
    """Whether the record holds its text. It holds none of an included file."""


@dataclass(frozen=True)
class FileChange:
    path: str
    state: Literal["differs", "gone", "not read"]
    is_source: bool

    def __str__(self) -> str:
        if self.state == "not read":
            return f"{self.path} was not compared, as it is no source file and lies outside the folder. See --trust."
        return f"{self.path} {'is gone' if self.state == 'gone' else 'on disk differs from the recorded source'}"


def recorded_files(entries: Sequence[Entry], folder: Path) -> tuple[RecordedFile, ...]:
    """Of a report that was loaded, only those that this machine has, and that the report may read."""
    files: dict[str, RecordedFile] = {}
    own = {(entry.build.source, entry.result.includes, entry.confined_to, entry.outline is None) for entry in entries}
    for source, includes, confinement, is_built_here in own:
        sources = {Path(part.directory, part.name): _digest_of(part) for part in _files_of([source])}
        headers = (Path(name) for name in includes if not name.startswith(pyopencl_headers()))
        for path in (*sources, *headers):
            name = relative_path(str(path), folder)
            with contextlib.suppress(ArgumentError), confined_to(confinement):
                if name not in files and (digest := _digest_on_disk(path)) and (is_built_here or path in sources):
                    files[name] = RecordedFile(name, sources.get(path, digest), path in sources)
    return tuple(files[name] for name in sorted(files))[:MAX_FILES]


def file_changes(files: Sequence[RecordedFile] | None, sources: Sequence[Source], folder: Path) -> list[FileChange]:
    """For a record with no ``files``, its sources tell. It reads only what the present confinement allows."""
    known = files
    if known is None:
        paths = {Path(each.directory, each.name).as_posix(): each for each in _files_of(sources)}
        known = [RecordedFile(path, _digest_of(each), is_source=True) for path, each in paths.items()]
    changes, digests = [], dict[str, str | None]()
    for each in known[:MAX_FILES]:
        try:
            path = Path(absolute_path(each.path, folder))
            if (real := os.path.realpath(path)) not in digests:  # one large file may be named many times
                digests[real] = _digest_on_disk(path)
        except ValueError:  # the confinement's refusal, or a name that no file can have
            changes.append(FileChange(each.path, "not read", each.is_source))
            continue
        if (digest := digests[real]) != each.digest:
            changes.append(FileChange(each.path, "differs" if digest else "gone", each.is_source))
    return changes


def _files_of(sources: Iterable[Source]) -> Iterator[Source]:
    return (part for each in sources for part in (*each.before, each, *each.after) if part.name not in _NO_FILES)


def _digest_of(source: Source) -> str:
    """The same as that of a file with its text."""
    return source_hash(Source("", after=(Source(source.as_written.text),)))


def _digest_on_disk(path: Path) -> str | None:
    """None if there is no such file. A pipe or a device is none."""
    check_readable(path)
    return source_hash(Source(""), [str(path)]) if os.path.isfile(path) else None  # noqa: PTH113 (it never raises)
