"""The gate of the commands that print reports: its baseline, its summary and its exit status."""

from __future__ import annotations

import argparse
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kernelscope.errors import ArgumentError
from kernelscope.records.text import inert

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.studies.gate.judging import Judgement
    from kernelscope.studies.gate.thresholds import Thresholds


@dataclass(frozen=True)
class Baseline:
    """``reports`` is None if there is no baseline."""

    files: list[Path]
    reports: list[Report] | None
    thresholds: Thresholds


def add_baseline_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`read_baseline_arguments` and :func:`conclude` read."""
    add = parser.add_argument_group("failing on a regression").add_argument
    add("--against", action="append", type=Path, metavar="PATH", help="a baseline from --save: a file or a folder")
    add(
        "--threshold",
        action="append",
        metavar="[FIGURE=]N%",
        help="how much worse a figure may get, as in 5%%, vgprs=10%% or spills=off "
        "(default: time by the model's margin; spills and scratch_bytes not at all)",
    )
    add("--summary", type=Path, metavar="FILE", help="append the gate's summary to this file, in Markdown")


def read_baseline_arguments(arguments: argparse.Namespace) -> Baseline:
    """Before any build, so that a mistake costs none, and ``--save`` may renew the baseline."""
    from kernelscope.api.gating import baseline_files, read_baseline
    from kernelscope.studies.gate.thresholds import Thresholds

    if arguments.threshold and not arguments.against:
        raise ArgumentError("--threshold is for a baseline. Add --against, with a report that --save wrote.")
    thresholds, files = Thresholds.of(arguments.threshold), baseline_files(arguments.against or ())
    return Baseline(files, read_baseline(files) if files else None, thresholds)


def check_output(flag: str, path: Path | None, inputs: Iterable[Path]) -> None:
    """Refuse a file to write that is also read, or that has no folder to lie in."""
    if path is None:
        return
    if is_among(path, inputs):
        raise ArgumentError(f"{flag} would overwrite {path}, which is being read. Choose another name.")
    if not path.expanduser().parent.is_dir():
        raise ArgumentError(f"Cannot write {path}: there is no folder {path.parent}.")


def is_among(path: Path, files: Iterable[Path]) -> bool:
    path = path.expanduser()
    return path.exists() and any(each.expanduser().exists() and path.samefile(each.expanduser()) for each in files)


def conclude(judgement: Judgement, arguments: argparse.Namespace) -> None:
    """Write the summary, and say why the gate failed, or that one that was asked for passed."""
    from kernelscope.api.gating import Gate

    sys.stdout.flush()
    for text in [repr(Gate(judgement))] if arguments.fail_on or arguments.against else judgement.unmet:
        print(inert(f"kernelscope: {text}"), file=sys.stderr)
    if arguments.summary:
        text = Gate(judgement).to_markdown()
        try:
            with arguments.summary.expanduser().open("a", encoding="utf-8", errors="replace") as file:
                file.write("\n" * (file.seekable() and file.tell() > 0) + text)
        except OSError as error:
            raise ArgumentError(f"Cannot write {arguments.summary}: {error.strerror}.") from None
