"""Copy the classroom labs into a folder. A file that is already there is left alone."""

import argparse
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", nargs="?", type=Path, default=Path("labs"), help="default: labs")
    parser.add_argument("--teacher", action="store_true", help="with the solutions; this is the source for nbgrader")
    parser.add_argument("--examples", action="store_true", help="also copy the tour and the write-ups")


def run(arguments: argparse.Namespace) -> int:
    from kernelscope.ui.labs import copy_notebooks

    for path, is_new in copy_notebooks(arguments.folder, teacher=arguments.teacher, examples=arguments.examples):
        print(f"wrote {path}" if is_new else f"kept  {path}, which was already there")
    return 0
