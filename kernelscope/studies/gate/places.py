"""The file and the line that a finding is about."""

import functools
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from kernelscope.languages.c.scanning import kernel_locations
from kernelscope.languages.c.wrappers import unwrap
from kernelscope.records.source import Source
from kernelscope.results.kernel import KernelResult
from kernelscope.results.source_files import included_file, paths_named


@dataclass(frozen=True)
class FileLine:
    """Where it is not ``is_exact``, the line is that of the kernel, or else the file's first."""

    path: Path
    line: int
    is_exact: bool = False


def path_of(source: Source) -> Path:
    return Path(source.directory, source.name)


def place_of(row: KernelResult, line: int | None) -> FileLine:
    """``line`` is one of the row's main file. Without it, the kernel may lie in any file of the program."""
    if line and row.source.line(line):  # a #line directive can point anywhere
        return FileLine(path_of(row.source), line, is_exact=True)
    home, start = home_of(row)
    return FileLine(path_of(home), start)


@functools.lru_cache(maxsize=256)
def home_of(row: KernelResult) -> tuple[Source, int]:
    """The file that defines a row's kernel, and the line there."""
    listing = row.outcome.listing()
    if listing and listing.signature.line:
        return row.source, listing.signature.line if row.source.line(listing.signature.line) else row.source.first_line
    frames = [each.frames[-1] for each in (listing.code if listing else ()) if each.frames]
    for name, _ in Counter(frame.file for frame in frames if frame.file).most_common(1):
        if home := _file_named(name, row):
            first = min(frame.line for frame in frames if frame.file == name)
            starts = [each.line + home.first_line - 1 for each in kernel_locations(unwrap(home.text).text)]
            return home, max((start for start in starts if start <= first), default=first)
    return row.source, row.source.first_line


def _file_named(name: str, row: KernelResult) -> Source | None:
    own = [part for part in row.source.other_parts if part.name == name]
    if len(own) > 1:  # files of one name, from different folders
        own = [part for part in own if str(row.kernel) in part.text] or own
    if own:
        return own[0]
    files = [file for path in paths_named(name, row.entry) if (file := included_file(path, row.entry))]
    return next((file for file in files if str(row.kernel) in file.text or len(files) == 1), None)
