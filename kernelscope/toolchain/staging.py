"""Install into a folder in one step, so that an interrupted install leaves nothing half done."""

import contextlib
import shutil
from collections.abc import Iterator
from pathlib import Path


@contextlib.contextmanager
def staged(folder: Path) -> Iterator[Path]:
    """An empty folder that takes the place of ``folder`` if the block ends well."""
    partial, previous = (folder.with_name(f"{folder.name}.{state}") for state in ("partial", "previous"))
    for leftover in (partial, previous):
        shutil.rmtree(leftover, ignore_errors=True)
    partial.mkdir(parents=True)
    try:
        yield partial
        if folder.exists():
            folder.rename(previous)
        partial.rename(folder)
    finally:
        for leftover in (partial, previous):
            shutil.rmtree(leftover, ignore_errors=True)
