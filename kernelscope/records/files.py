"""Write a file whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

from kernelscope.errors import ArgumentError


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A new file that takes the place of ``path`` if the block ends well."""
    target = path.expanduser().resolve()
    partial = target.parent / f".kernelscope-{secrets.token_hex(6)}.partial"
    try:
        with partial.open("xb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise ArgumentError(f"Cannot write {path}: {error.strerror or error}.") from None
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


class WrittenText(str):
    """Text that is in a file too. As a cell's value it shows the file's name, and not itself."""

    path = ""

    def _repr_pretty_(self, printer: Any, _is_cycle: bool) -> None:
        printer.text(f"Wrote {len(self):,} characters to {self.path}.")


def write_text(path: str | os.PathLike[str] | None, text: str) -> str:
    """Write UTF-8 text to ``path``, if there is one. Returns the text."""
    if path is None:
        return text
    with replacing(Path(path)) as file:
        file.write(text.encode())
    written = WrittenText(text)
    written.path = os.fspath(path)
    return written
