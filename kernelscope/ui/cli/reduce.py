"""Shrink an OpenCL file while the same failure, or another condition, remains.

All happens on this machine, and the file is never changed. The result goes to standard output, and progress to
standard error. Ctrl-C stops the search and gives the best so far.
"""

import argparse
import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kernelscope.errors import ArgumentError
from kernelscope.ui.options.reducing import add_reduce_arguments, reduce_as_asked
from kernelscope.ui.options.request import add_request_arguments

if TYPE_CHECKING:
    from kernelscope.studies.reducing.reduction import ReductionStatus

_LOG_SECONDS = 5


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="the files of one program")
    add_request_arguments(parser)
    add_reduce_arguments(parser)
    parser.add_argument("--output", type=Path, metavar="FILE", help="write the result to this new file")


def run(arguments: argparse.Namespace) -> int:
    from kernelscope.languages.c.programs import read_program

    if arguments.output:
        _check_new(arguments.output)
    source = read_program(arguments.files)
    with _progress() as progress:
        reduction = reduce_as_asked(source, arguments, progress)
    print(reduction.summary, file=sys.stderr)
    if not arguments.output:
        sys.stdout.write(reduction.text)
        return 0
    try:
        with arguments.output.open("x", encoding="utf-8") as file:
            file.write(reduction.text)
    except OSError as error:
        sys.stdout.write(reduction.text)
        raise ArgumentError(
            f"Cannot write {arguments.output}: {error.strerror}. The result is printed instead."
        ) from None
    return 0


def _check_new(output: Path) -> None:
    """An existing file could be the source or one of its headers, under any name."""
    if os.path.lexists(output):
        raise ArgumentError(f"{output} exists, and the reducer overwrites nothing. Choose a new name, or delete it.")
    if not output.parent.is_dir():
        raise ArgumentError(f"Cannot write {output}: there is no folder {output.parent}.")


@contextlib.contextmanager
def _progress() -> Iterator["Callable[[ReductionStatus], None]"]:
    """One line that is rewritten on a terminal, and a line every few seconds elsewhere."""
    is_terminal, due = sys.stderr.isatty(), 0.0

    def show(status: "ReductionStatus") -> None:
        nonlocal due
        if is_terminal or time.monotonic() >= due:
            due = time.monotonic() + _LOG_SECONDS
            line = f"Reducing: {status} of at most {status.time_limit:g}"
            print(f"{line:79}" if is_terminal else line, end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_terminal:
            print(" " * 79, end="\r", file=sys.stderr)
