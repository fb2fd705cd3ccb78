"""Why builds failed, what the compiler warned of, and which options did nothing."""

from kernelscope.studies.findings.unused import unused_inputs
from kernelscope.views.document.blocks import Block, Cell, Fold, Heading, Paragraph
from kernelscope.views.overview import Overview, remark_blocks

_MAX_EACH = 12
_REDUCE = (
    Cell("To find the cause, "),
    Cell("%%clreduce", is_code=True),
    Cell(" in place of "),
    Cell("%%clkernel", is_code=True),
    Cell(", or "),
    Cell("kernelscope reduce FILE", is_code=True),
    Cell(", shrinks the source on this machine."),
)


def blocks(overview: Overview) -> list[Block]:
    failures = remark_blocks(overview.failures, _MAX_EACH) + [Paragraph(_REDUCE, "dim")] * overview.can_reduce
    notice = Fold(Heading("Builds that failed"), failures, is_open=True, tone="bad")
    return [*[notice] * bool(failures), *warning_blocks(overview)]


def warning_blocks(overview: Overview) -> list[Block]:
    notices: dict[str, list[Block]] = {
        "Options with no effect": [*map(Paragraph, unused_inputs(overview.results)[:_MAX_EACH])],
        "Compiler warnings": remark_blocks(overview.warnings, _MAX_EACH),
    }
    return [Fold(Heading(title), each, is_open=True, tone="warn") for title, each in notices.items() if each]
