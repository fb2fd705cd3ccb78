"""Compile OpenCL files for some GPUs and print the statistics of every kernel.

The exit status is 0 if every kernel built, 1 if one did not, failed --require, could not be run or has a fault
that --sanitize found, and 2 for bad usage.
"""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from kernelscope.errors import ArgumentError, CompileError, RequirementError
from kernelscope.ui.options.request import Request, add_request_arguments, read_request

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.records.source import Source


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="an OpenCL file")
    parser.add_argument("--together", action="store_true", help="compile all the files as one program")
    add_request_arguments(parser)
    add_format_arguments(parser)
    parser.add_argument("--save", type=Path, metavar="FILE", help="also save the report, for kernelscope.load")


def add_format_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options that :func:`print_reports` reads."""
    output = parser.add_argument_group("what to print")
    output.add_argument(
        "--format",
        choices=("table", "csv", "json", "html", "ska", "rga"),
        default="table",
        help="default: table. ska and rga are CSV in the layouts of those tools",
    )
    output.add_argument("--isa", action="store_true", help="print each listing after the table")


def run(arguments: argparse.Namespace) -> int:
    from kernelscope.languages.c.programs import read_programs
    from kernelscope.views.progress import terminal_watch

    if arguments.isa and arguments.format != "table":
        raise ArgumentError("--isa goes with --format table. The HTML always has the listings; CSV and JSON never do.")
    request = read_request(arguments)
    request.check(Request())
    alone = [path for path in arguments.files if path.suffix == ".br"]  # a Brook+ file is always a whole program
    shared = read_programs([path for path in arguments.files if path not in alone], arguments.together)
    sources = _named([*shared, *(program for path in alone for program in read_programs([path]))])
    if arguments.save and len(sources) > 1:
        raise ArgumentError("--save takes the report of one program. Give one file, or add --together.")
    reports = {}
    for name, source in sources.items():
        try:
            with terminal_watch(name) as watch:
                reports[name] = request.run(source, watch)
        except CompileError as error:  # the other files are still worth their results
            print(f"kernelscope: {name}: {error}", file=sys.stderr)
    if reports:
        print_reports(reports, arguments, name_files=len(sources) > 1)
    passed = len(reports) == len(sources) and all(report.ok for report in reports.values())
    for name, report in reports.items():
        passed &= not report.runs or report.runs.passed(report)
        if arguments.save:
            report.save(arguments.save)
        try:
            request.enforce(report)
        except RequirementError as error:
            print(f"kernelscope: {name}: {error}", file=sys.stderr)
            passed = False
    return 0 if passed else 1


def _named(sources: "list[Source]") -> "dict[str, Source]":
    """By file name, or by path if two have the same name."""
    by_name = {source.name: source for source in sources}
    return by_name if len(by_name) == len(sources) else {str(Path(s.directory, s.name)): s for s in sources}


def print_reports(reports: "dict[str, Report]", arguments: argparse.Namespace, *, name_files: bool = False) -> None:
    """Print reports, given by file name, in the format that the user chose."""
    from kernelscope.formats import rows
    from kernelscope.records.text import inert
    from kernelscope.views import page, terminal
    from kernelscope.views.overview import Overview
    from kernelscope.views.panels import faults, profiles
    from kernelscope.views.panels.messages import warning_blocks
    from kernelscope.views.profile.heat import profiled_heat

    if arguments.format == "table":
        for report in reports.values():
            terminal.print_blocks(page.page_blocks(Overview(report, report.studies, report.runs, is_complete=True)))
            for row in report.rows if arguments.isa else ():
                if row.has_listing:
                    terminal.print_whole_listing(row.title, row.listing, profiled_heat(row))
    elif arguments.format == "html":
        # As character references, the text survives a console of any encoding.
        print(
            inert(page.document([Overview(report, report.studies, report.runs) for report in reports.values()]))
            .encode("ascii", "xmlcharrefreplace")
            .decode()
        )
    elif arguments.format in ("ska", "rga"):
        for report in reports.values():
            sys.stdout.write(inert(report.to_csv(layout=arguments.format)))
    else:
        write = rows.to_csv if arguments.format == "csv" else rows.to_json
        sys.stdout.write(inert(write(rows.records(reports, name_files=name_files))))
        for report in reports.values():
            terminal.print_blocks(warning_blocks(Overview(report)), stderr=True)
    if arguments.format not in ("table", "html"):  # rows have no place for faults and notes
        for overview in (Overview(report, runs=report.runs) for report in reports.values()):
            terminal.print_blocks([*faults.blocks(overview), *profiles.blocks(overview)], stderr=True)
