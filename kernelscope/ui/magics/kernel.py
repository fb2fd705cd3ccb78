"""``%%clkernel``: build a cell, show and bind its report, and measure it if asked."""

import argparse
from collections.abc import Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from kernelscope.ui.magics import running
from kernelscope.ui.magics.line import kernel_parser, named_variables, parse_line
from kernelscope.ui.magics.state import NotebookState, whole_request
from kernelscope.ui.options.request import Request, read_request
from kernelscope.ui.options.tuning import tuning_of

if TYPE_CHECKING:
    from kernelscope.ui.magics.rewriting import MagicLine


def clkernel(line: str, cell: str | None, variables: MutableMapping[str, Any], state: NotebookState) -> None:
    if (read := state.read_kernel(line, cell, variables)) is None:
        return
    from kernelscope.ui.widgets.cell import run_cell

    arguments, request, source = read

    def bind(report: Any) -> None:
        if arguments.name:
            variables[arguments.name] = tuning_of(report) or report
        if arguments.faults:
            running.bind_faults(arguments.faults, report, variables)

    running.check_faults(arguments, request)
    measures = running.wants_run(arguments, request)
    request = running.with_device(arguments, request, variables)
    # The controls would rebuild the report and leave its measurement stale.
    is_static = arguments.static or measures
    editable = None if is_static else _editable(line, arguments, state.defaults, variables, takes_file=cell is None)
    measure = (lambda report: running.run(arguments, request, report, variables)) if measures else None
    run_cell(request, source, variables, bind, editable, measure)


def _editable(
    line: str, arguments: argparse.Namespace, defaults: Request, variables: Mapping[str, Any], *, takes_file: bool
) -> "MagicLine":
    """It keeps the defaults and the line's variables as they are now, since later cells may change them."""
    from kernelscope.ui.magics.rewriting import MagicLine

    named = named_variables(line, variables)

    def read(text: str) -> Request:
        changed = parse_line(kernel_parser(takes_file=takes_file), text, named) or arguments
        return running.with_device(changed, whole_request(changed, defaults), variables)

    return MagicLine("%clkernel" if takes_file else "%%clkernel", line.strip(), read_request(arguments), defaults, read)
