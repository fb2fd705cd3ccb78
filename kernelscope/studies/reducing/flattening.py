"""Make one self-contained text of a program, its headers and its ``-D`` options."""

from collections.abc import Iterator
from pathlib import Path

from kernelscope.languages.c.scanning import included_names
from kernelscope.languages.c.tolerant import Word, words_of
from kernelscope.languages.c.wrappers import unwrap
from kernelscope.records.builds import Build
from kernelscope.records.source import Source

_MAX_INCLUDES = 500


def flatten(build: Build, inline: bool) -> list[Word]:
    """``inline`` puts the text of each included file that can be found in the place of its ``#include``."""
    source = build.source
    words = [Word("directive", _directive(macro)) for macro in build.options.macros]
    once: set[Source] = set()
    count = 0

    def expand(part: Source, around: tuple[Source, ...]) -> Iterator[Word]:
        nonlocal count
        for word in words_of(unwrap(part.text).text):
            names = included_names(word.text) if inline and word.kind == "directive" else []
            if word.kind == "directive" and word.text.split()[-1:] == ["once"]:
                once.add(part)
            elif names and count < _MAX_INCLUDES and (header := _find(names[0], part, build)):
                count += 1
                if header not in once and header not in around:
                    yield from expand(header, (*around, header))
            else:
                yield word

    return words + [word for part in (*source.before, source, *source.after) for word in expand(part, (part,))]


def _directive(macro: str) -> str:
    name, equals, value = macro[2:].partition("=")
    return f"#undef {name}" if macro.startswith("-U") else f"#define {name} {value if equals else 1}".rstrip()


def _find(name: str, includer: Source, build: Build) -> Source | None:
    if header := next((header for header in build.source.headers if header.name == name), None):
        return header
    paths = (Path(folder, name) for folder in (includer.directory, build.source.directory, *build.options.include_dirs))
    return next((Source.from_file(path) for path in paths if path.is_file()), None)
