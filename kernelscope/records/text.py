"""Read text files as people save them."""

from pathlib import Path

from kernelscope.errors import ArgumentError

MAX_SOURCE_BYTES = 8 << 20
_ENCODINGS = [
    *("ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"),
    *("cp1252", "cp1251", "gb18030", "cp932", "cp949"),
]


def read_text(path: Path) -> str:
    """The text of a file in any ordinary encoding, with any line ends."""
    import charset_normalizer  # slow to import, and no worker needs it

    try:
        with path.expanduser().open("rb") as file:
            data = file.read(MAX_SOURCE_BYTES + 1)
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    check_size(str(path), len(data))
    decoded = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    if decoded is None or "\0" in (text := str(decoded)):
        raise ArgumentError(f"{path} is not a text file.")
    return normalise(text)


def normalise(text: str) -> str:
    text = text.removeprefix("\ufeff").rstrip("\x1a\0")
    return text.replace("\r\n", "\n").replace("\r", "\n").encode("utf-8", "replace").decode()


def check_size(name: str, size: int) -> None:
    if size > MAX_SOURCE_BYTES:
        raise ArgumentError(f"{name} is larger than {MAX_SOURCE_BYTES >> 20} MiB, the limit for one input.")
