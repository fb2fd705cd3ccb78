"""Read text files as people save them, and keep anyone's text from being more than text."""

import os
import re
from pathlib import Path

from kernelscope.errors import ArgumentError

MAX_SOURCE_BYTES = 8 << 20
_MAX_PATH, _MAX_QUOTED = 4096, 120
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949"),
]


def read_text(path: Path) -> str:
    """The text of a file in any ordinary encoding, with any line ends."""
    return normalise(read_encoded(path)[0])


def read_encoded(path: Path) -> tuple[str, str]:
    """The text as it stands, with its line ends and byte order mark, and its encoding."""
    import charset_normalizer  # slow to import, and no worker needs it

    try:
        with expanded(path).open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    check_size(str(path), len(data))
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise ArgumentError(f"{path} is not a text file.")
    return "\ufeff" * decoded.bom + text, decoded.encoding


def expanded(path: Path | str) -> Path:
    """With ``~`` filled in. Where there is no such user it stays, and names a file that is missing."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises RuntimeError)


def normalise(text: str) -> str:
    text = text.removeprefix("\ufeff").rstrip("\x1a\0")
    return text.replace("\r\n", "\n").replace("\r", "\n").encode("utf-8", "replace").decode()


def check_size(name: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise ArgumentError(f"{name} is larger than {MAX_SOURCE_BYTES >> 20} MiB, the limit for one input.")


def check_folder(folder: str) -> None:
    if not 0 < len(folder) <= _MAX_PATH or "\0" in folder:
        raise ArgumentError(f"{quoted(folder)} cannot name a folder.")


def quoted(text: str) -> str:
    """Its start, for a message."""
    return repr(text[:_MAX_QUOTED]) + "..." * (len(text) > _MAX_QUOTED)


def inert(text: str) -> str:
    """With a space for each character that a terminal would obey, other than tabs and line ends."""
    return _CONTROL.sub(" ", text)
