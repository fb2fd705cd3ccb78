"""``%%clreduce``: shrink a cell while it fails."""

from collections.abc import Mapping
from typing import Any

from kernelscope.ui.magics.line import kernel_parser, parse_line
from kernelscope.ui.options.reducing import add_reduce_arguments, reduce_as_asked
from kernelscope.ui.options.request import Request


def clreduce(
    line: str, cell: str | None, variables: dict[str, Any], defaults: Request, headers: Mapping[str, str]
) -> None:
    # Every option of %%clkernel is accepted, so that changing the magic's name is enough.
    parser = kernel_parser(takes_file=cell is None)
    parser.prog = parser.prog.replace("clkernel", "clreduce")
    parser.description, parser.epilog = "Shrink OpenCL while the same failure, or another condition, remains.", None
    add_reduce_arguments(parser)
    arguments = parse_line(parser, line, variables)
    if arguments is None:
        return
    from kernelscope.languages.c.programs import read_program, with_headers
    from kernelscope.records.source import Source
    from kernelscope.ui.widgets.reducing import show_reduction

    source = read_program(arguments.files) if cell is None else Source.from_text(cell, "cell", first_line=2)
    source = with_headers(source, headers)
    reduction = show_reduction(lambda progress: reduce_as_asked(source, arguments, progress, defaults))
    if arguments.name:
        variables[arguments.name] = reduction
