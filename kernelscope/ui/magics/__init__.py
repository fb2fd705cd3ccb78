"""The IPython magics. Loading them imports nothing slow: that waits for the first cell."""

from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_cell_magic, line_magic, magics_class, no_var_expand

from kernelscope.ui.magics import running
from kernelscope.ui.magics.comparing import compare_cells
from kernelscope.ui.magics.completion import complete
from kernelscope.ui.magics.line import allow_bare_help, split_line
from kernelscope.ui.magics.state import NotebookState
from kernelscope.ui.options.tuning import tuning_of


@magics_class
class KernelscopeMagics(Magics):
    """``%%clkernel`` and its companions."""

    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self.state = NotebookState()

    @no_var_expand
    @line_cell_magic
    def clkernel(self, line: str, cell: str | None = None) -> None:
        """Compile the cell (``%%clkernel``) or a file (``%clkernel FILE``) for some GPUs, and show the result.

        ``%clkernel --help`` lists the options.
        """
        if (read := self.state.read_kernel(line, cell, self.shell.user_ns)) is None:
            return
        from kernelscope.ui.widgets.cell import run_cell

        arguments, request, source = read

        def bind(report: Any) -> None:
            if arguments.name:
                self.shell.user_ns[arguments.name] = tuning_of(report) or report
            if arguments.faults:
                running.bind_faults(arguments.faults, report, self.shell.user_ns)

        running.check_faults(arguments, request)
        measures = running.wants_run(arguments, request)
        request = running.with_device(arguments, request, self.shell.user_ns)
        # The controls would rebuild the report and leave the measurement below it stale.
        report = run_cell(request, source, self.shell.user_ns, bind, static=arguments.static or measures)
        if measures:
            running.run(arguments, request, report, self.shell.user_ns)

    @no_var_expand
    @cell_magic
    def clheader(self, line: str, cell: str) -> None:
        """``%%clheader common.h`` keeps the cell for later cells to ``#include "common.h"``."""
        self.state.add_header(line, cell, self.shell.user_ns)

    @no_var_expand
    @line_magic
    def clcompare(self, line: str) -> None:
        """``%clcompare before after`` compares two reports that ``%%clkernel --name`` has bound."""
        compare_cells(line, self.shell.user_ns)

    @no_var_expand
    @line_magic
    def clkernel_defaults(self, line: str) -> None:
        """Set options for every later ``%%clkernel``. With no options, show them; ``--reset`` clears them."""
        self.state.set_defaults(line, self.shell.user_ns)
        if not line.strip():
            print(self.state.defaults_line or "No defaults are set. Try %clkernel_defaults --devices Turks,Cayman")

    @no_var_expand
    @line_cell_magic
    def climport(self, line: str, cell: str | None = None) -> None:
        """Show another tool's listing, statistics or build log, pasted into the cell or in files."""
        from kernelscope.ui.magics.importing import climport

        climport(line, cell, self.shell.user_ns)

    @no_var_expand
    @line_cell_magic
    def clreduce(self, line: str, cell: str | None = None) -> None:
        """Shrink the cell, or a file, while the same failure remains. It takes the options of ``%%clkernel``."""
        from kernelscope.ui.magics.reducing import clreduce

        clreduce(line, cell, self.shell.user_ns, self.state.defaults, self.state.headers)

    @no_var_expand
    @line_magic
    def kernelscope(self, line: str) -> None:
        """Run the ``kernelscope`` command in this kernel's environment, as in ``%kernelscope setup``."""
        from kernelscope.ui.cli import main

        try:
            status: object = main(split_line(line, self.shell.user_ns) or ["--help"])
        except SystemExit as stop:
            status = stop.code
        if status:
            raise UsageError(f"kernelscope ended with status {status}.")


def register(shell: InteractiveShell) -> None:
    shell.register_magics(KernelscopeMagics(shell))
    if allow_bare_help not in shell.input_transformers_cleanup:
        shell.input_transformers_cleanup.append(allow_bare_help)
    for name in ("%%clkernel", "%clkernel", "%clkernel_defaults", "%%clreduce", "%clreduce", "%%climport", "%climport"):
        shell.set_hook("complete_command", complete, str_key=name)  # type: ignore[no-untyped-call]
