"""Read text files as people save them."""

import codecs
from pathlib import Path

from kernelscope.errors import ArgumentError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


MAX_SOURCE_BYTES = 8 << 20


def read_text(path: Path) -> str:
    """The text of a file in any ordinary encoding, with any line ends."""
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    check_size(str(path), len(data))
    text = _decode(data)
    if "\0" in text:
        raise ArgumentError(f"{path} is not a text file.")
    return normalise(text)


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


def normalise(text: str) -> str:
    text = text.removeprefix("\ufeff").rstrip("\x1a\0")
    return text.replace("\r\n", "\n").replace("\r", "\n").encode("utf-8", "replace").decode()


def check_size(name: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise ArgumentError(f"{name} is larger than {MAX_SOURCE_BYTES >> 20} MiB, the limit for one input.")
