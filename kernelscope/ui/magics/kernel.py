"""``%%clkernel``: build a cell, show and bind its report, and measure it if asked."""

from collections.abc import MutableMapping
from typing import Any

from kernelscope.ui.magics import running
from kernelscope.ui.magics.state import NotebookState
from kernelscope.ui.options.tuning import tuning_of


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
    # The controls would rebuild the report and leave the measurement below it stale.
    report = run_cell(request, source, variables, bind, static=arguments.static or measures)
    if measures:
        running.run(arguments, request, report, variables)
