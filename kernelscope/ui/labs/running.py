"""Sanitize and run a student's kernel, and put whatever goes wrong in words for the student."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd

from kernelscope.errors import ArgumentError, SimulationError
from kernelscope.records.launch import Size
from kernelscope.results.kernel import KernelResult
from kernelscope.results.simulation import Simulation
from kernelscope.studies.running.sanitizing import sanitize
from kernelscope.studies.running.simulating import simulate


@dataclass(frozen=True)
class Mishap:
    """``text`` goes on from "With 64 work-items, ". ``code`` is the sanitizer's, if it found the fault."""

    text: str
    code: str = ""


def checked_run(
    row: KernelResult,
    args: Mapping[str, Any],
    global_size: Size,
    local_size: Size | None,
    inputs: Collection[str],
    max_steps: int,
) -> Simulation | Mishap:
    """The sanitizer goes first: it sees an endless loop that the optimiser would remove."""
    fault = None
    settings = {"groups": "all", "max_steps": max_steps}
    try:
        fault = _plainest(sanitize(row, args, global_size, local_size, **settings))
        run = simulate(row, args, global_size, local_size, **settings)
        written = buffers_used(run, "store", "atomic")
    except SimulationError as error:
        return fault or _stopped(error)
    except ArgumentError as error:
        return Mishap(f"the kernel cannot be launched. {error}")
    if changed := [name for name in inputs if name in written]:
        return Mishap(f"the kernel writes to `{changed[0]}`, which is an input. Leave it as it is.")
    return fault or run


def buffers_used(run: Simulation, *directions: str) -> set[str]:
    """The names of the global buffers that had a "load", a "store" or an "atomic"."""
    return {x.buffer for x in run.profile.accesses if x.space == "global" and x.direction in directions and x.lanes}


def _plainest(faults: pd.DataFrame) -> Mishap | None:
    """The first, but a race that lock-step may hide comes after one that it cannot."""
    if faults.empty:
        return None
    fault = min(faults.to_dict("records"), key=lambda each: "lock-step" in each["message"])
    where = f" on line {fault['line']}" if fault["line"] else ""
    message = fault["message"].replace(", or pass a larger array", "")  # the check chooses the arrays
    return Mishap(f"there is a fault{where}. {message}", fault["code"])


def _stopped(error: SimulationError) -> Mishap:
    """The simulators' own words for an endless loop advise a setting that the student does not have."""
    if "endless" in str(error) or "max_steps" in str(error):
        where = f"the loop on line {error.line}" if error.line else "a loop"
        return Mishap(f"{where} never ends, or takes far too long. Check its condition and its step.")
    return Mishap(f"the kernel stops. {error}")
