"""A build's source and options, as one text that any driver takes.

Drivers disagree on how ``-D`` and ``-I`` are quoted, and their caches overlook changes to headers. So macros
become ``#define`` lines, and headers are written out where they are included.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path

from kernelscope.execution.device.records import ProgramText, RealDevice
from kernelscope.languages.c.scanning import included_names
from kernelscope.languages.c.tokens import code_tokens, tokenize
from kernelscope.languages.c.wrappers import unwrap
from kernelscope.records.builds import Build
from kernelscope.records.options import STANDARD_FLAGS
from kernelscope.records.source import Source
from kernelscope.records.text import read_text

_EQUIVALENTS = {"-ffast-math": "-cl-fast-relaxed-math", "-fno-signed-zeros": "-cl-no-signed-zeros"}


def program_text(build: Build, device: RealDevice) -> ProgramText:
    source, options = build.source, build.options
    parts = (*source.before, source, *source.after)
    folders = [Path(folder) for folder in dict.fromkeys((*(part.directory for part in parts), *options.include_dirs))]
    flattener = _Flattener(source.headers, folders)
    text = "\n".join([*map(_directive, options.macros), *map(flattener.flatten, parts)])
    flags = [_EQUIVALENTS.get(flag, flag) for flag in options.flags]
    flags = [flag for flag in flags if flag in STANDARD_FLAGS] + ["-cl-opt-disable"] * (not options.optimises)
    if options.max_registers and device.is_nvidia:
        flags.append(f"-cl-nv-maxrregcount={options.max_registers}")
    if flattener.left_to_driver:
        flags += [f'-I"{folder}"' if " " in str(folder) else f"-I{folder}" for folder in folders]
    return ProgramText(text, tuple(dict.fromkeys(flags)))


def offline_settings(build: Build, device: RealDevice) -> Iterator[str]:
    """What shaped the offline build, and cannot be passed to the driver."""
    passed = (*STANDARD_FLAGS, *_EQUIVALENTS, "-O0", "-w")
    yield from (flag for flag in build.options.flags if flag not in passed and not flag.startswith("-W"))
    if build.options.max_registers and not device.is_nvidia:
        yield "the register limit"
    if build.llvm:
        yield "the release of LLVM"


def _directive(macro: str) -> str:
    name, equals, value = macro[2:].partition("=")
    return f"#undef {name.partition('(')[0]}\n" + (f"#define {name} {value if equals else 1}" * (macro[1] == "D"))


class _Flattener:
    def __init__(self, cells: tuple[Source, ...], folders: list[Path]) -> None:
        self._cells, self._folders = {cell.name: cell for cell in cells}, folders
        self.left_to_driver = False
        """Whether an ``#include`` remains, as one does whose file a macro names."""

    def flatten(self, source: Source, within: tuple[Source, ...] = ()) -> str:
        pieces, is_once = [_line(source, source.first_line)], False
        for token in tokenize(unwrap(source.text).text, source.first_line):
            names = included_names(token.text) if token.kind == "directive" else []
            header = self._header(names[0], source) if names else None
            if header:
                # A header that includes itself has a guard, since the offline build got through it.
                body = "" if header in (*within, source) else self.flatten(header, (*within, source))
                pieces += ["\n", body, _line(source, token.line + token.text.count("\n"))]
            elif token.kind == "directive" and "".join(word.text for word in code_tokens(token.text)) == "#pragmaonce":
                is_once = True
            else:
                self.left_to_driver |= bool(names)
                pieces.append(token.text)
        if is_once:
            guard = f"ONCE_{hashlib.sha256(source.text.encode()).hexdigest()[:16]}"
            pieces = [f"#ifndef {guard}\n#define {guard}\n", *pieces, "\n#endif"]
        return "".join(pieces) + "\n"

    def _header(self, name: str, includer: Source) -> Source | None:
        if name in self._cells:
            return self._cells[name]
        for folder in (Path(includer.directory), *self._folders):
            if (path := folder / name).is_file():
                return Source(read_text(path), path.name, str(path.resolve().parent))
        return None


def _line(source: Source, number: int) -> str:
    name = "".join(c if c.isascii() and c.isprintable() and c not in '"\\' else "_" for c in source.name)
    return f'#line {number} "{name}"\n'
