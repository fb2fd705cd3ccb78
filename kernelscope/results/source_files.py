"""The files of a row's program besides its main one: its other parts, header cells, and the files that it includes."""

import contextlib
import os
from pathlib import Path, PurePosixPath

from kernelscope.errors import ArgumentError
from kernelscope.languages.c.includes import search_folders
from kernelscope.records.builds import Entry
from kernelscope.records.confinement import check_readable, confined_to
from kernelscope.records.provenance import source_hash
from kernelscope.records.source import MAX_PROGRAM_BYTES, Source

_MAX_INCLUDES = 1_000


def paths_named(name: str, entry: Entry) -> list[Path]:
    """The included files that a ``Frame`` may mean. It has a file's path from the folder in which that was found."""
    paths = list(dict.fromkeys(Path(os.path.normpath(each)) for each in entry.result.includes))
    sought = {Path(os.path.normpath(Path(folder, name))) for folder in search_folders(entry.build)}
    tail = tuple(part for part in PurePosixPath(os.path.normpath(name)).parts if part != "..")
    return [path for path in paths if path in sought] or [path for path in paths if path.parts[-len(tail) :] == tail]


def included_file(path: Path, entry: Entry) -> Source | None:
    """As it is now on disk. None if it is gone, is no text, or is not for a saved report to read."""
    with contextlib.suppress(OSError, ValueError, ArgumentError), confined_to(entry.confined_to):
        return Source.from_file(path) if path.is_file() else None
    return None


def why_includes_differ(entry: Entry) -> str | None:
    """None if the included files are those that were compiled. A report holds their digest, and not their text."""
    paths = [Path(name) for name in entry.result.includes]
    try:
        with confined_to(entry.confined_to):
            for path in paths:
                check_readable(path)
        if gone := next((path for path in paths if not path.is_file()), None):
            return f"{gone.name} is not where it was when this was built."
        if len(paths) > _MAX_INCLUDES or sum(path.stat().st_size for path in paths) > MAX_PROGRAM_BYTES:
            return "The included files are too many or too large to compare with what was built."
    except ArgumentError as error:
        return str(error)
    except (OSError, ValueError):
        return "The included files cannot be read."
    is_same = source_hash(entry.build.source, entry.result.includes) == entry.result.source_hash
    return None if is_same else "An included file has changed since this was built. Analyse the source again."
