"""OpenCL source text, and reading it from files as people save them."""

import codecs
from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath

from msgspec import structs

from kernelscope.errors import ArgumentError
from kernelscope.languages.c.scanning import included_names, kernel_places
from kernelscope.languages.c.wrappers import unwrap
from kernelscope.records.base import Record

MAX_SOURCE_BYTES = 8 << 20

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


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

    @staticmethod
    def from_text(text: str, name: str = "source", first_line: int = 1) -> "Source":
        _check_size(name, len(text))
        return Source(_normalise(text), name, str(Path.cwd()), first_line)

    @staticmethod
    def from_file(path: Path) -> "Source":
        return Source(read_text(path), path.name, str(path.expanduser().resolve().parent))

    @staticmethod
    def from_files(paths: Sequence[Path]) -> "Source":
        """One program, joined in order as ``clCreateProgramWithSource`` joins its strings."""
        if not paths:
            raise ArgumentError("A program needs at least one file.")
        return _join([Source.from_file(path) for path in paths])

    def with_headers(self, headers: Mapping[str, str]) -> "Source":
        """This source with those of ``headers`` (text by name) that it includes, directly or not."""
        for name, text in headers.items():
            check_header_name(name)
            if not isinstance(text, str):
                raise ArgumentError(f"The header {name} must be text, not {type(text).__name__}.")
        offered = {header.name: header.text for header in self.headers} | dict(headers)
        pending, reached = [part.text for part in (*self.before, self, *self.after)], {}
        while pending:
            for name in included_names(pending.pop()):
                # What a file or a macro includes cannot be seen from here, and may be any of them.
                for wanted in [name] if name in offered else offered:
                    if wanted not in reached:
                        reached[wanted] = Source.from_text(offered[wanted], wanted)
                        pending.append(offered[wanted])
        return structs.replace(self, headers=tuple(reached[name] for name in sorted(reached)))


def check_header_name(name: str) -> None:
    """Raise unless ``name`` is a plain relative path, as in ``common.h`` or ``lib/math.cl``."""
    parts = name.split("/") if isinstance(name, str) else [""]
    if not all(part.strip(".") and all(c.isalnum() or c in "._-+" for c in part) for part in parts):
        raise ArgumentError(f"{name!r} cannot name a header. Use letters, digits and dots, as in common.h.")


def read_programs(paths: Sequence[Path], together: bool = False) -> list[Source]:
    """A program for each file that has a kernel; files with none are helpers, and join each of those."""
    files = [Source.from_file(path) for path in paths]
    mains = [file for file in files if _has_kernel(file)]
    if together or not mains:
        return [_join(files)] if files else []
    helpers = [file for file in files if file not in mains]
    return [_join([*helpers, main]) for main in mains]


def _has_kernel(source: Source) -> bool:
    return bool(kernel_places(unwrap(source.text).text))


def _join(files: Sequence[Source]) -> Source:
    """The last file with a kernel is the one whose lines are reported. A file that another includes is left to it."""
    included = {PurePosixPath(name).name for file in files for name in included_names(file.text)}
    parts = list(dict.fromkeys(file for file in files if file.name not in included)) or list(files)
    main = max((index for index, part in enumerate(parts) if _has_kernel(part)), default=len(parts) - 1)
    return structs.replace(parts[main], before=tuple(parts[:main]), after=tuple(parts[main + 1 :]))


def read_text(path: Path) -> str:
    """The text of a file in any ordinary encoding, with any line ends."""
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    _check_size(str(path), len(data))
    text = _decode(data)
    if "\0" in text:
        raise ArgumentError(f"{path} is not a text file.")
    return _normalise(text)


def _decode(data: bytes) -> str:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    # Source code is mostly ASCII, so in UTF-16 without a mark every second byte is zero.
    for zeros, encoding in ((data[1::2], "utf-16-le"), (data[::2], "utf-16-be")):
        if zeros.count(0) > 0.7 * len(zeros):
            return data.decode(encoding, "replace")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        from charset_normalizer import from_bytes

        guess = from_bytes(data, cp_isolation=["cp1252", "cp1251", "gb18030", "cp932", "cp949"]).best()
        return str(guess) if guess else data.decode("latin-1")


def _normalise(text: str) -> str:
    text = text.removeprefix("\ufeff").rstrip("\x1a\0")
    return text.replace("\r\n", "\n").replace("\r", "\n").encode("utf-8", "replace").decode()


def _check_size(name: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise ArgumentError(f"{name} is larger than {MAX_SOURCE_BYTES >> 20} MiB, the limit for one input.")
