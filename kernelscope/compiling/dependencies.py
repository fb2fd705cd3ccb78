"""The files on which a build's result depends, those that must stay absent included."""

from collections.abc import Sequence
from pathlib import Path, PureWindowsPath

from kernelscope.errors import ArgumentError
from kernelscope.languages.c.includes import search_folders, spelling_on_windows
from kernelscope.languages.c.scanning import included_names, reads_surroundings
from kernelscope.languages.c.wrappers import unwrap
from kernelscope.records.builds import Build
from kernelscope.records.text import read_text


def dependencies(build: Build, included: Sequence[Path]) -> set[Path] | None:
    """The included files, and each place where a new one would be found in their stead. None if there is no telling.

    A folder stands for the names in it.
    """
    source = build.source
    try:
        texts = [part.text for part in (source, *source.other_parts)]
        texts += map(read_text, included)
    except ArgumentError:
        return None
    if any(map(reads_surroundings, (*texts, *build.options.macros))):
        return None
    folders = {*map(Path, search_folders(build)), *(path.parent for path in included)}
    names = {name for text in texts if "include" in text for name in included_names(unwrap(text).text)}
    # A macro may have named the file.
    names |= {str(path.relative_to(folder)) for path in included for folder in folders if path.is_relative_to(folder)}
    names |= {cell.name for cell in source.headers}
    found = {*included, *(folder / name for folder in folders for name in names)}
    for name in names:
        spellings = {spelling_on_windows(folder, name) for folder in folders} if included else set()
        if spellings - {None, name}:
            found |= {each for folder in folders for each in _searched_on_windows(folder, name)}
    return found


def _searched_on_windows(folder: Path, name: str) -> list[Path]:
    """The folders whose names decide what is found in any case."""
    parts = PureWindowsPath(name).parts
    starts = (spelling_on_windows(folder, "/".join(parts[:count])) for count in range(len(parts)))
    return [folder / start for start in starts if start is not None]
