"""Build the kernels of a notebook again, and list each figure that differs from its saved outputs.

The notebook is only read, and none of its Python runs. The exit status is 0 if every figure is the same and
every --require and --fail-on is met, 1 if not or if a result is of a file that has since changed, and 2 for bad
usage or a notebook that is refused.
"""

import argparse
from pathlib import Path

from kernelscope.errors import ArgumentError
from kernelscope.ui.options.gate import add_gate_arguments, read_gate_options


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("notebooks", nargs="+", type=Path, metavar="NOTEBOOK", help="an .ipynb file with its outputs")
    parser.add_argument("--require", action="append", default=[], metavar="CONDITION", help="for every row")
    parser.add_argument("--trust", action="store_true", help="let its sources read any file, and set any time limit")
    add_gate_arguments(parser)


def run(arguments: argparse.Namespace) -> int:
    from kernelscope.records.text import inert
    from kernelscope.studies.gate.selection import NEED_SANITIZER
    from kernelscope.ui.checking import check_notebook

    gate = read_gate_options(arguments)
    if codes := ", ".join(sorted(gate.selection.demanded & NEED_SANITIZER)):
        raise ArgumentError(
            f"check runs no kernel, so it would never see {codes}. Use `kernelscope analyze --sanitize`."
        )
    passed = True
    for path in arguments.notebooks:
        cells = 0
        for verdict in check_notebook(path, arguments.require, fail_on=gate.fail_on, trust=arguments.trust):
            cells += 1
            passed &= verdict.passed
            text = "\n".join([f"{path}, cell {verdict.cell}: {verdict.summary}", *verdict.details])
            print(inert(text).replace("\n", "\n  "), flush=True)  # no line of a stranger's can pass for a verdict
        if not cells:
            print(f"{path}: no cell has a kernelscope result, so nothing was checked.")
            passed = False
    return 0 if passed else 1
