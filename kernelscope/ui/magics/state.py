"""What the magics of one notebook remember. It needs no shell, so a saved notebook can be replayed through it."""

from __future__ import annotations

import argparse
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from kernelscope.ui.magics.line import defaults_parser, header_parser, kernel_parser, parse_line
from kernelscope.ui.options.request import Request, read_request

if TYPE_CHECKING:
    from kernelscope.records.source import Source


class NotebookState:
    """Defaults and headers. Each method takes a magic's line and the Python variables that it may name."""

    def __init__(self) -> None:
        self.defaults = Request()
        self.defaults_line = ""
        self.static = False
        self.headers: dict[str, str] = {}
        self.magic_line = 1
        """Where the running cell has its magic, from which messages count."""

    def set_defaults(self, line: str, variables: Mapping[str, Any]) -> None:
        """An empty line changes nothing."""
        from kernelscope.devices import select_devices
        from kernelscope.records.options import parse_options

        if line.strip() and (arguments := parse_line(defaults_parser(), line, variables)):
            request = read_request(arguments)
            parse_options(request.options)  # a mistake is reported here, not in each later cell
            if request.devices:
                select_devices(request.devices)
            self.defaults, self.static = request, bool(arguments.static)
            self.defaults_line = line.replace("--reset", "").strip()

    def add_header(self, line: str, cell: str, variables: Mapping[str, Any]) -> None:
        from kernelscope.records.source import check_header_name

        if arguments := parse_line(header_parser(), line, variables):
            check_header_name(arguments.name)
            self.headers[arguments.name] = "\n" * self.magic_line + cell

    def read_kernel(
        self, line: str, cell: str | None, variables: Mapping[str, Any]
    ) -> tuple[argparse.Namespace, Request, Source] | None:
        """What a ``clkernel`` magic asks for, defaults included; None if it asked for help."""
        arguments = parse_line(kernel_parser(takes_file=cell is None), line, variables)
        if arguments is None:
            return None
        if arguments.static is None:
            arguments.static = self.static
        return arguments, whole_request(arguments, self.defaults), self.source_of(arguments, cell)

    def source_of(self, arguments: argparse.Namespace, cell: str | None) -> Source:
        """The cell, or else the files that the line names, with the notebook's headers."""
        from kernelscope.languages.c.programs import read_program, with_headers
        from kernelscope.records.source import Source

        source = read_program(arguments.files) if cell is None else Source.from_text(cell, "cell", self.magic_line + 1)
        return with_headers(source, self.headers)


def whole_request(arguments: argparse.Namespace, defaults: Request) -> Request:
    request = read_request(arguments)
    request.check(defaults, may_measure=True)
    request = request.over(defaults)
    request.gate.check(request.running)
    return request
