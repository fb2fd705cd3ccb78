"""The IPython magics. Loading them imports nothing slow: that waits for the first cell."""

from typing import Any

from IPython.core.error import UsageError
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.magic import Magics, cell_magic, line_cell_magic, line_magic, magics_class, no_var_expand

from kernelscope.arguments import Request, read_request
from kernelscope.magics.completion import complete
from kernelscope.magics.line import defaults_parser, header_parser, kernel_parser, parse_line, split_line


@magics_class
class KernelscopeMagics(Magics):
    """``%%clkernel`` and its companions."""

    shell: InteractiveShell

    def __init__(self, shell: InteractiveShell) -> None:
        super().__init__(shell)
        self._defaults = Request()
        self._defaults_line = ""
        self._static = False
        self._headers: dict[str, str] = {}

    @no_var_expand
    @line_cell_magic
    def clkernel(self, line: str, cell: str | None = None) -> None:
        """Compile the cell (``%%clkernel``) or a file (``%clkernel FILE``) for some GPUs, and show the result.

        ``%clkernel --help`` lists the options.
        """
        arguments = parse_line(kernel_parser(takes_file=cell is None), line, self.shell.user_ns)
        if arguments is None:
            return
        from kernelscope.source import Source
        from kernelscope.views.notebook import run_cell

        def bind(report: Any) -> None:
            if arguments.name:
                self.shell.user_ns[arguments.name] = report

        request = read_request(arguments).over(self._defaults)
        source = Source.from_files(arguments.files) if cell is None else Source.from_text(cell, "cell", first_line=2)
        static = self._static if arguments.static is None else arguments.static
        run_cell(request, source.with_headers(self._headers), bind, static=static)

    @no_var_expand
    @cell_magic
    def clheader(self, line: str, cell: str) -> None:
        """``%%clheader common.h`` keeps the cell for later cells to ``#include "common.h"``."""
        from kernelscope.source import check_header_name

        if arguments := parse_line(header_parser(), line, self.shell.user_ns):
            check_header_name(arguments.name)
            self._headers[arguments.name] = "\n" + cell  # so that messages count the magic's own line

    @no_var_expand
    @line_magic
    def clkernel_defaults(self, line: str) -> None:
        """Set options for every later ``%%clkernel``. With no options, show them; ``--reset`` clears them."""
        arguments = parse_line(defaults_parser(), line, self.shell.user_ns)
        if not line.strip():
            print(self._defaults_line or "No defaults are set. For example: %clkernel_defaults --devices Turks,Cayman")
        elif arguments:
            from kernelscope.devices import select_devices
            from kernelscope.options import parse_options

            request = read_request(arguments)
            parse_options(request.options)  # a mistake is reported here, not in each later cell
            if request.devices:
                select_devices(request.devices)
            self._defaults, self._static = request, bool(arguments.static)
            self._defaults_line = line.replace("--reset", "").strip()

    @no_var_expand
    @line_magic
    def kernelscope(self, line: str) -> None:
        """Run the ``kernelscope`` command in this kernel's environment, as in ``%kernelscope setup``."""
        from kernelscope.cli import main

        try:
            status: object = main(split_line(line, self.shell.user_ns) or ["--help"])
        except SystemExit as stop:
            status = stop.code
        if status:
            raise UsageError(f"kernelscope ended with status {status}.")


def register(shell: InteractiveShell) -> None:
    shell.register_magics(KernelscopeMagics(shell))
    for name in ("%%clkernel", "%clkernel", "%clkernel_defaults"):
        shell.set_hook("complete_command", complete, str_key=name)  # type: ignore[no-untyped-call]
