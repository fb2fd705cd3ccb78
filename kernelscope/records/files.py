"""Write a file whole or not at all."""

import contextlib
import os
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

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


def write_text(path: str | os.PathLike[str] | None, text: str) -> str:
    """Write UTF-8 text to ``path``, if there is one. Returns the text."""
    if path is not None:
        with replacing(Path(path)) as file:
            file.write(text.encode())
    return text
