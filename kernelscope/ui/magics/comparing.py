"""``%clcompare``: hold the report of one cell against that of another."""

import argparse
from collections.abc import Mapping, MutableMapping
from typing import Any

from IPython.core.error import UsageError

from kernelscope.ui.magics.line import add_name_argument, bare_parser, parse_line


def compare_cells(line: str, variables: MutableMapping[str, Any]) -> None:
    arguments = parse_line(_parser(), line, variables)
    if arguments is None:
        return
    from kernelscope.studies.comparing.comparison import compare
    from kernelscope.views.display import show

    first = _report(arguments.first, variables)
    if arguments.second is None:
        comparison = first.compare(arguments.baseline, arguments.across)
    elif arguments.baseline or arguments.across:
        raise UsageError("--baseline and --across go with one report. Of two, the first is the baseline.")
    else:
        comparison = compare(first, _report(arguments.second, variables), names=(arguments.first, arguments.second))
    if arguments.name:
        variables[arguments.name] = comparison
    show(comparison)


def _parser() -> argparse.ArgumentParser:
    parser = bare_parser("%clcompare", "Compare two reports that `%%clkernel --name` has bound, or one within.")
    parser.add_argument("first", metavar="BEFORE", help="the baseline")
    parser.add_argument("second", metavar="AFTER", nargs="?", help="what to hold against it")
    parser.add_argument("--baseline", metavar="NAME", help="within one report: this variant, kernel or device")
    parser.add_argument("--across", choices=("variant", "kernel", "device"), help="within one report: what to vary")
    add_name_argument(parser)
    return parser


def _report(name: str, variables: Mapping[str, Any]) -> Any:
    from kernelscope.api.report import Report

    if isinstance(variables.get(name), Report):
        return variables[name]
    known = [key for key, value in variables.items() if isinstance(value, Report) and not key.startswith("_")]
    hint = f"These are: {', '.join(known)}." if known else f"Bind one with `%%clkernel --name {name}`."
    raise UsageError(f"{name} is not a report. {hint}")
