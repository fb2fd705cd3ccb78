"""Find the builds that a task asks for in the student's report, and hold them to the task's terms."""

from collections.abc import Sequence

from kernelscope.api.report import Report
from kernelscope.records.listing import Argument, Signature
from kernelscope.records.options import Options
from kernelscope.records.text import normalise
from kernelscope.records.variants import Variant
from kernelscope.results.kernel import KernelResult
from kernelscope.toolchain.locate import LLVM_MAJOR
from kernelscope.ui.labs.hints import reject, require
from kernelscope.ui.labs.session import last_source_for, variables

RESTORE = "Put the cell's first line back as it was, and run the cell again."


def current_report(variable: str, kernel: str) -> Report:
    """What ``%%clkernel --name`` has bound, unless a later attempt has failed to."""
    rerun = f"Run the cell whose first line has `--name {variable}`, and mend any error that it shows."
    require(variable in variables(), f"There is no `{variable}`: its cell has not run, or does not build. {rerun}")
    report = variables()[variable]
    if not isinstance(report, Report):
        reject(f"`{variable}` is of type {type(report).__name__}, and no longer a cell's result. {rerun}")
    source = last_source_for(variable, kernel)
    if source is not None and normalise(source).split() != report.rows[0].source.as_written.text.split():
        reject(f"`{variable}` is an older kernel: the last cell that you ran for it did not set it. {rerun}")
    return report


def built_row(report: Report, kernel: str, device: str, variant: Variant) -> KernelResult:
    """Other kernels, devices and swept values may stand beside it."""
    if names := dict.fromkeys(f"`{row.kernel}`" for row in report.rows if row.kernel):
        require(f"`{kernel}`" in names, f"The kernel must be called `{kernel}`, and the cell has {', '.join(names)}.")
    rows = [row for row in report.rows if row.is_named(kernel if names else None, device, None)]
    require(rows, f"This task is for {device}, and the cell is not built for it. {RESTORE}")
    for name in report.swept:
        require(variant.get(name) is not None, f"This task has no sweep of {name}. {RESTORE}")
    rows = [row for row in rows if row.variant.is_named(dict(variant.values))]
    require(rows, f"This task needs {variant.label} in the cell's sweep. {RESTORE}")
    where = f"{device} with {variant.label}" if variant.values else device
    require(rows[0].ok, f"The kernel does not build for {where}. {rows[0].outcome.message}")
    return rows[0]


def hold_to_build(row: KernelResult, task: KernelResult) -> None:
    """``task`` is an empty kernel that was built as the task says. Further macros could as well be in the source."""
    if flags := " ".join(row.build.options.tuning):
        reject(f"Solve the task in the source, without the option {flags}. {RESTORE}")
    defined = _macros(row.build.options)
    for name, value in _macros(task.build.options).items():
        require(defined.get(name) == value, f"This task is for {name}={value}. {RESTORE}")
    is_as_planned = row.build.work_group_size == task.build.work_group_size
    require(is_as_planned, f"The cell's --work-group-size is not that of the task. {RESTORE}")
    require(row.build.llvm in (None, LLVM_MAJOR), f"This task is for LLVM {LLVM_MAJOR}. {RESTORE}")


def has_arguments(signature: Signature, arguments: Sequence[Argument]) -> bool:
    """Qualifiers may differ."""
    given, wanted = ([(x.name, x.type, x.space) for x in each] for each in (signature.arguments, arguments))
    return given == wanted


def _macros(options: Options) -> dict[str, str | None]:
    parts = (macro.partition("=") for macro in options.macros)
    return {word[2:]: value if word.startswith("-D") else None for word, _, value in parts}
