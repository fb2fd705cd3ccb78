"""Grade an answer that is a kernel: sanitize it, run it, and compare its outputs."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from kernelscope.api.analysis import analyze
from kernelscope.records.launch import Size, resolve_size
from kernelscope.records.variants import Sweep, Value, VariantName
from kernelscope.results.kernel import KernelResult
from kernelscope.results.simulation import Simulation
from kernelscope.studies.running.agreement import buffer_for
from kernelscope.ui.labs.builds import built_row, current_report, has_arguments, hold_to_build
from kernelscope.ui.labs.hints import reject, require
from kernelscope.ui.labs.outputs import JUNK, OutputBuffer
from kernelscope.ui.labs.running import Mishap, buffers_used, checked_run


class KernelAnswer:
    """The kernel that ``%%clkernel --name variable`` built. Making one checks that it was built as the task says.

    ``declaration`` is the kernel's first line, in which the inputs are ``const``. ``devices``, ``macros``, ``sweep``
    and ``work_group_size`` are those of the task's magic. After ``max_steps`` instructions a wavefront is endless.
    """

    def __init__(
        self,
        variable: str,
        declaration: str,
        devices: str,
        *,
        macros: Mapping[str, Value] | None = None,
        sweep: Sweep | None = None,
        work_group_size: Size | None = None,
        max_steps: int = 200_000,
    ) -> None:
        options = [f"-D{name}={value}" for name, value in (macros or {}).items()]
        self._task = analyze(f"{declaration} {{}}", devices, options, sweep, work_group_size)
        signature = self._task.rows[0].listing.signature
        self.report = current_report(variable, signature.name)
        self._arguments = {each.name: each for each in signature.arguments}
        self._max_steps = max_steps
        self._passed: list[str] = []
        self._rows = [built_row(self.report, signature.name, x.device, x.variant) for x in self._task.rows]
        for row, task in zip(self._rows, self._task.rows, strict=True):
            hold_to_build(row, task)
            is_as_declared = has_arguments(row.listing.signature, signature.arguments)
            require(is_as_declared, f"The kernel's arguments must stay as they were: `{declaration}`.")

    def row(self, variant: VariantName = None) -> KernelResult:
        """The build for the first device, with its ``figures`` and ``listing``."""
        return self._rows_of(variant)[0]

    def run(
        self,
        args: Mapping[str, Any],
        expected: Mapping[str, ArrayLike],
        global_size: Size,
        local_size: Size | None = None,
        *,
        variant: VariantName = None,
        tolerance: float = 0,
        hint: str = "",
        mistakes: Mapping[str, ArrayLike] | None = None,
        faults: Mapping[str, str] | None = None,
    ) -> Simulation:
        """On each device the launch must end, have no fault, leave the inputs alone and give the expected outputs.

        An output that ``args`` lacks starts as junk. ``tolerance`` is an absolute error. ``mistakes`` has hints, each
        with the wrong output that it fits, and ``hint`` is for any other. ``faults`` has hints by the sanitizer's
        code. Returns the run on the first device.
        """
        wanted = {name: np.asarray(values) for name, values in expected.items()}
        args = {name: buffer_for(values, self._arguments[name]) + JUNK for name, values in wanted.items()} | dict(args)
        rows, runs = self._rows_of(variant), []
        launch = self._launch_text(rows[0], args, global_size)
        is_other_size = bool(self._passed) and launch not in self._passed
        other_size = f"It is right with {self._passed[0]}, so does it depend on that size?" if is_other_size else ""
        for row in rows:
            place = f"On {row.device}, with {launch}" if len(rows) > 1 else f"With {launch}"
            run = checked_run(row, args, global_size, local_size, self._inputs, self._max_steps)
            if isinstance(run, Mishap):
                reject(_lines(f"{place}, {run.text}", other_size, (faults or {}).get(run.code, "")))
            runs.append(run)
            for name, values in wanted.items():
                output = OutputBuffer(name, np.ravel(args[name]), run.outputs[name].ravel(), values.ravel(), tolerance)
                if difference := output.difference:
                    if not self._passed:
                        self._check_is_begun(run, name)
                    reject(_lines(f"{place}, {difference}", output.cause(mistakes or {}) or other_size or hint))
        self._passed.append(launch)
        return runs[0]

    def _rows_of(self, variant: VariantName) -> list[KernelResult]:
        first = self._task.rows[0]
        chosen = self._task.row(str(first.kernel), first.device, variant).variant
        return [row for row, task in zip(self._rows, self._task.rows, strict=True) if task.variant == chosen]

    def _launch_text(self, row: KernelResult, args: Mapping[str, Any], global_size: Size) -> str:
        scalars = [(name, args.get(name)) for name, each in self._arguments.items() if each.space == "value"]
        settings = ", ".join(f"{name}={value}" for name, value in (*row.variant.values, *scalars))
        count = math.prod(resolve_size(global_size, row.variant, "global_size"))
        items = f"{count:,} work-item{'s' * (count != 1)}"
        return f"{settings} and {items}" if settings else items

    @property
    def _inputs(self) -> list[str]:
        return [name for name, each in self._arguments.items() if each.space == "global" and each.read_only]

    def _check_is_begun(self, run: Simulation, output: str) -> None:
        require(output in buffers_used(run, "store", "atomic"), f"The kernel writes nothing to `{output}` yet.")
        read = buffers_used(run, "load")
        for name in self._inputs:
            require(name in read, f"The kernel makes no use of `{name}` yet. It must work out `{output}` from it.")


def _lines(*parts: str) -> str:
    return "\n".join(filter(None, parts))
