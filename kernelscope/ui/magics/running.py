"""What only a notebook can ask of a run: ``--run`` on a real device, and results that are bound to variables."""

from __future__ import annotations

import argparse
import dataclasses
from collections import ChainMap
from collections.abc import Callable, Mapping, MutableMapping
from typing import TYPE_CHECKING, Any

from kernelscope.errors import ArgumentError
from kernelscope.ui.options.sizes import run_sizes
from kernelscope.ui.options.tuning import SHARED_WITH_RUN, read_reference

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.studies.measuring.results import TrialResults
    from kernelscope.ui.options.request import Request

_CONTEXTS = ("cl_ctx", "ctx")  # the names that pyopencl's own magic looks for
_NEED_RUN = ("sequence", "output", "repeats", "run_timeout", "driver_ptx", "times")


def add_run_arguments(parser: argparse.ArgumentParser, variable: Callable[[str], str]) -> None:
    """``variable`` checks the name of a Python variable."""
    add = parser.add_argument_group("measuring (--arg NAME=VARIABLE takes an argument from another name)").add_argument
    add("--run", action="store_true", help="time and check each variant on --on, cl_ctx, ctx or else PoCL")
    add("--sequence", action="append", metavar="A,B", help="launch these in turn, timed as one; repeat to compare")
    add("--output", action="append", metavar="NAME", help="check these buffers alone")
    add("--repeats", type=int, metavar="N", help="timed runs of each variant (default: 9 to 101)")
    add("--run-timeout", type=float, metavar="SECONDS", help="the limit for one run (default: 30)")
    add("--driver-ptx", action="store_const", const=True, help="on NVIDIA, also analyse the driver's own PTX")
    add("--times", type=variable, metavar="NAME", help="bind the measurement to this Python variable")


def check_faults(arguments: argparse.Namespace, request: Request) -> None:
    if arguments.faults and not request.running.sanitize:
        raise ArgumentError("--faults names the sanitizer's table. Add --sanitize.")


def bind_faults(name: str, report: Report, variables: MutableMapping[str, Any]) -> None:
    """With a kernel left unchecked there is no table, since an empty one would pass for a clean result."""
    from kernelscope.api.faults import Faults

    runs = report.runs
    variables[name] = Faults.of(runs.checks, with_keys=True) if runs and runs.checks and not runs.unchecked else None


def wants_run(arguments: argparse.Namespace, request: Request) -> bool:
    """Whether every variant is to be measured. A tuning measures its shortlist itself."""
    tunes = request.tuning.tune
    given = [name for name in (*(() if tunes else SHARED_WITH_RUN), *_NEED_RUN) if getattr(arguments, name) is not None]
    if given and (tunes or not arguments.run):
        advice = "It cannot go with --tune." if tunes else "Add --run."
        raise ArgumentError(f"--{given[0].replace('_', '-')} is for measuring. {advice}")
    return bool(arguments.run and not tunes)


def with_device(arguments: argparse.Namespace, request: Request, variables: Mapping[str, Any]) -> Request:
    """``--tune --run`` measures on the notebook's context, or else on a GPU that is one of the cards."""
    if not (request.tuning.tune and arguments.run) or request.tuning.on:
        return request
    return dataclasses.replace(request, tuning=dataclasses.replace(request.tuning, on=_context(variables) or True))


def run(arguments: argparse.Namespace, request: Request, report: Report, variables: MutableMapping[str, Any]) -> None:
    """Measure, and leave the result with the report, whose page shows it."""
    from IPython.display import display

    from kernelscope.api.measurement import Measurement
    from kernelscope.studies.running.runs import Runs

    results = _measure(arguments, request, report, variables)
    report.runs, measurement = dataclasses.replace(report.runs or Runs(), measured=results), Measurement.of(results)
    if arguments.times:
        variables[arguments.times] = measurement
    if arguments.driver_ptx:
        display(measurement.driver_report())  # type: ignore[no-untyped-call]


def _measure(
    arguments: argparse.Namespace, request: Request, report: Report, variables: MutableMapping[str, Any]
) -> TrialResults:
    from kernelscope.api.analysis import kernel_names
    from kernelscope.execution.device.steps import alternatives
    from kernelscope.studies.measuring.runner import Settings, measure_groups

    if arguments.sequence:
        groups = [alternatives({" + ".join(names): names for names in map(kernel_names, arguments.sequence)})]
    else:
        groups = [alternatives(name) for name in dict.fromkeys(row.kernel for row in report.rows) if name]
    if not groups:
        raise ArgumentError("No kernel was found, so there is nothing to run. See the messages above.")
    given = {
        "device": request.tuning.on or _context(variables),
        "reference": read_reference(request.tuning.reference or (), variables),
        "outputs": kernel_names(arguments.output),
        "tolerance": request.tuning.tolerance,
        "repeats": arguments.repeats,
        "timeout": arguments.run_timeout,
    }
    settings = Settings(**{name: value for name, value in given.items() if value is not None})
    flags = request.global_size, request.local_size or request.work_group_size
    sizes, args = run_sizes(flags, report.swept, {}, variables), ChainMap(request.args, variables)
    try:
        return measure_groups(
            report, groups, args, sizes.pair, settings, may_have_spare_args=True, cautions=sizes.notes
        )
    except ArgumentError as error:
        raise ArgumentError(" ".join([str(error), *sizes.notes])) from None


def _context(variables: Mapping[str, Any]) -> Any:
    """``ctx`` is a common name, so it counts only if it is pyopencl's."""
    found = (variables.get(name) for name in _CONTEXTS)
    return next((each for each in found if type(each).__module__.startswith("pyopencl")), None)
