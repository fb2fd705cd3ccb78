"""``%%climport``: other tools' output, pasted into a cell."""

from collections.abc import MutableMapping
from pathlib import Path
from typing import Any

from kernelscope.ui.cli.import_ import add_import_arguments
from kernelscope.ui.magics.line import add_name_argument, bare_parser, parse_line


def climport(line: str, cell: str | None, variables: MutableMapping[str, Any], magic_line: int) -> None:
    parser = bare_parser("%climport" if cell is None else "%%climport", "Show another tool's listing, table or log.")
    if cell is None:
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a listing, a table or a log")
    add_import_arguments(parser)
    add_name_argument(parser)
    arguments = parse_line(parser, line, variables)
    if arguments is None:
        return
    from kernelscope.api.loading import import_files, import_text
    from kernelscope.views.display import show_results

    if cell is None:
        report = import_files(arguments.files, arguments.devices)
    else:
        report = import_text("\n" * magic_line + cell, arguments.devices, "the cell")
    if arguments.name:
        variables[arguments.name] = report
    show_results(report, ())
