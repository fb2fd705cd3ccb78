"""Where ``--save`` puts the report of each program."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from kernelscope.errors import ArgumentError
from kernelscope.ui.cli._gating import is_among

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.records.source import Source


def save_paths(given: str, sources: Mapping[str, Source]) -> dict[str, Path]:
    """A folder is made, and gets a file for each. Programs of one name keep enough of their paths to differ."""
    from kernelscope.api.gating import SAVED_SUFFIX

    target = Path(given).expanduser()
    if not (given.endswith(("/", os.sep)) or target.is_dir()):
        if len(sources) > 1:
            raise ArgumentError(
                "--save FILE takes the report of one program. Give one file, add --together, or name a folder, as "
                "in --save reports/."
            )
        return dict.fromkeys(sources, target)
    paths = {}
    for name, source in sources.items():
        shared = os.path.commonpath([each.directory for each in sources.values() if each.name == source.name])
        paths[name] = target / Path(source.directory).relative_to(shared) / f"{source.name}{SAVED_SUFFIX}"
        _make_folder(paths[name].parent)
    return paths


def save(report: Report, path: Path, keep: Iterable[Path] = ()) -> None:
    """``keep`` has the baselines that it failed against. With those gone, the next run would pass."""
    if is_among(path, keep):
        print(f"kernelscope: {path} is the baseline, and stays as it was since the gate failed.", file=sys.stderr)
    else:
        report.save(path)


def _make_folder(folder: Path) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArgumentError(f"Cannot make the folder {folder}: {error.strerror}.") from None
