"""Read other tools' listings, statistics and build logs, and print them as a report.

The format is detected. Give a build log together with its statistics to check one against the other.
"""

import argparse
from pathlib import Path

from kernelscope.errors import ArgumentError
from kernelscope.ui.cli.analyze import add_format_arguments, print_reports


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a listing, a table or a log")
    add_import_arguments(parser)
    add_format_arguments(parser)
    parser.add_argument("--save", type=Path, metavar="FILE", help="also save the report, for kernelscope.load")


def add_import_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-d", "--devices", action="append", metavar="A,B", help="cards to show a listing on, or rows to pick of a table"
    )


def run(arguments: argparse.Namespace) -> int:
    """The exit status is 0 even if a log tells of a failed build: the import itself has succeeded."""
    from kernelscope import load

    files = arguments.files
    report = load(files[0] if len(files) == 1 else files, arguments.devices)
    if arguments.save:
        if any(file.exists() and arguments.save.exists() and file.samefile(arguments.save) for file in files):
            raise ArgumentError(
                f"--save would overwrite {arguments.save}, which is being imported. Choose another name."
            )
        report.save(arguments.save)
    print_reports({files[0].name: report}, arguments)
    return 0
