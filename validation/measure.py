"""Time the validation kernels on a GPU. It needs NumPy and pyopencl, and neither kernelscope nor clang.

    python validation/measure.py micro development applications held_out
    python validation/measure.py --jobs 14 spaces spaces_held_out

For each set it writes ``measurements/SET.json``. Times come from OpenCL's events. After a warm-up the variants of
a group take turns. Each turn is two launches, of which the second counts, so it finds the caches as it left them.
Where kernelscope is not installed, KERNELSCOPE_CORPUS must name a copy of the folder ``corpus`` of its cache.
"""

import argparse
import dataclasses
import datetime
import functools
import itertools
import multiprocessing
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from cases import ROOT, Case, Measurement, load_cases, write_measurements

ROUNDS = 21
_WARM_UP = 7  # rounds that count, for each that does not
_BATCH = 8  # variants that one of several jobs builds before it times them
_SCALARS = {"int": np.int32, "uint": np.uint32, "ulong": np.uint64, "float": np.float32, "double": np.float64}
_SCALARS["real_arg"] = np.float32  # CLBlast, in single precision
_RESOURCES = re.compile(
    r"Function properties for (\w+)\n[^\n]*?(\d+) bytes stack frame, (\d+) bytes spill stores[^\n]*\n"
    r"[^\n]*Used (\d+) registers"
)


@functools.cache
def _queue() -> cl.CommandQueue:
    devices = [device for platform in cl.get_platforms() for device in platform.get_devices()]
    device = max(devices, key=lambda device: bool(device.type & cl.device_type.GPU))
    return cl.CommandQueue(cl.Context([device]), properties=cl.command_queue_properties.PROFILING_ENABLE)


@functools.cache
def _program(path: Path, options: str) -> cl.Program:
    verbose = " -cl-nv-verbose" if "NVIDIA" in _queue().device.vendor else ""
    program = cl.Program(_queue().context, path.read_text(encoding="utf-8"))
    return program.build(f"{options} -I{path.parent} -cl-kernel-arg-info{verbose}", cache_dir=False)


def _resources(case: Case) -> tuple[int | None, ...]:
    """Registers, stack bytes and spilled bytes, where the driver's log gives them."""
    log = _program(case.path, case.options).get_build_info(_queue().device, cl.program_build_info.LOG)
    found = {name: (int(used), int(stack), int(spilled)) for name, stack, spilled, used in _RESOURCES.findall(log)}
    return found.get(case.kernel, (None, None, None))


class Launcher:
    """A case's kernel, bound to its arguments. Variants share the buffers that they define alike."""

    def __init__(self, case: Case, memory: dict[object, cl.Buffer], smoke: bool) -> None:
        self.case = case
        self.global_size = case.local_size if smoke else case.global_size
        self.kernel = cl.Kernel(_program(case.path, case.options), case.kernel)
        self.outputs: dict[str, tuple[cl.Buffer, np.ndarray]] = {}
        for index in range(self.kernel.num_args):
            self.kernel.set_arg(index, self._argument(index, memory))

    def _argument(self, index: int, memory: dict[object, cl.Buffer]) -> Any:
        info = functools.partial(self.kernel.get_arg_info, index)
        name = info(cl.kernel_arg_info.NAME).removeprefix("_cl_")  # PoCL renames what is also a builtin
        type_name = info(cl.kernel_arg_info.TYPE_NAME).replace("unsigned ", "u")
        if name in self.case.scalars:
            value = self.case.scalars[name]
            return cl.LocalMemory(int(value)) if "*" in type_name else _SCALARS[type_name](value)
        buffer = self.case.buffers.get(name, self.case.inputs)
        contents = self.case.contents(name)
        if (name, buffer) not in memory:
            memory[name, buffer] = cl.Buffer(_queue().context, cl.mem_flags.READ_WRITE, contents.nbytes)
            cl.enqueue_copy(_queue(), memory[name, buffer], contents)
        if not info(cl.kernel_arg_info.TYPE_QUALIFIER) & cl.kernel_arg_type_qualifier.CONST:
            self.outputs[name] = (memory[name, buffer], contents)
        return memory[name, buffer]

    def launch(self) -> cl.Event:
        for name in self.case.restore:
            cl.enqueue_copy(_queue(), *self.outputs[name])
        return cl.enqueue_nd_range_kernel(_queue(), self.kernel, self.global_size, self.case.local_size)

    def fits(self) -> bool:
        """A build may need too many registers for its work-groups."""
        try:
            self.launch().wait()
        except cl.Error as error:
            if error.routine != "clEnqueueNDRangeKernel":
                raise
            return False
        return True

    def results(self) -> dict[str, np.ndarray]:
        """Up to a million samples of each output, after one launch on fresh buffers."""
        for device_buffer, contents in self.outputs.values():
            cl.enqueue_copy(_queue(), device_buffer, contents)
        self.launch().wait()
        samples = {}
        for name, (device_buffer, contents) in self.outputs.items():
            result = np.empty_like(contents)
            cl.enqueue_copy(_queue(), result, device_buffer)
            samples[name] = result[:: len(result) // 1_000_000 | 1].astype(float)
        return samples


def _difference(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> float | None:
    shared = [name for name in first if name in second and first[name].shape == second[name].shape]
    shares = [np.abs(first[name] - second[name]).max() / (np.abs(first[name]).max() or 1) for name in shared]
    return float(f"{max(shares):.2g}") if shares and np.isfinite(shares).all() else None


def _measure(
    cases: list[Case], smoke: bool, turn: AbstractContextManager[object], ptx: Path | None, counted: int
) -> list[Measurement]:
    memory: dict[object, cl.Buffer] = {}
    try:
        for case in cases:
            program = _program(case.path, case.options)
            if ptx:
                (ptx / f"{case.fingerprint}.ptx").write_bytes(program.binaries[0].rstrip(b"\0"))
        launchers = [Launcher(case, memory, smoke) for case in cases]
        with turn:
            launchers = [launcher for launcher in launchers if launcher.fits()]
            difference = _difference(*(launcher.results() for launcher in launchers)) if len(launchers) == 2 else None
            rounds = []
            for _ in range(1 if smoke else counted // _WARM_UP + counted):
                events = [(launcher.launch(), launcher.launch())[1] for launcher in launchers]
                _queue().finish()
                rounds.append([(event.profile.end - event.profile.start) * 1e-9 for event in events])
    except cl.Error as error:
        raise RuntimeError(str(error)) from None  # pyopencl's errors cannot leave the process
    timings = {}
    for launcher, times in zip(launchers, np.transpose(rounds[-counted:]), strict=True):
        low, median, high = np.percentile(times, [25, 50, 75])
        timings[launcher.case.variant] = float(f"{median:.5g}"), round((high - low) / median, 4)
    return [
        Measurement(
            *timings.get(case.variant, (None, None)),
            *_resources(case),
            None if case is cases[0] else difference,
            case.fingerprint,
        )
        for case in cases
    ]


def _machine() -> dict[str, Any]:
    device = _queue().device
    machine = {
        "device": device.name,
        "driver": device.driver_version,
        "platform": device.platform.version,
        "compute_units": device.max_compute_units,
        "clock_mhz": device.max_clock_frequency,
        "pyopencl": cl.VERSION_TEXT,
        "date": datetime.date.today().isoformat(),
    }
    if shutil.which("nvidia-smi"):
        query = ["nvidia-smi", "--query-gpu=clocks.sm,clocks.mem,power.limit,ecc.mode.current", "--format=csv"]
        names, values, *_ = subprocess.run(query, capture_output=True, text=True, check=True).stdout.splitlines()
        machine |= dict(zip(names.split(", "), values.split(", "), strict=True))
    return machine


def measure_set(cases: list[Case], output: Path, smoke: bool, jobs: int, ptx: Path | None, rounds: int) -> bool:
    """Measure the cases and write the results. Returns whether all of them ran."""
    groups = [list(members) for _, members in itertools.groupby(cases, lambda case: case.group)]
    if jobs > 1:
        groups = [group[start : start + _BATCH] for group in groups for start in range(0, len(group), _BATCH)]
    rows, context = [], multiprocessing.get_context("spawn")
    # Each group has a process of its own, since a fault spoils the context for good.
    with (
        context.Manager() as manager,
        ProcessPoolExecutor(jobs, context, max_tasks_per_child=None if smoke else 1) as pool,
    ):
        turn = manager.Lock()
        for group, future in [(group, pool.submit(_measure, group, smoke, turn, ptx, rounds)) for group in groups]:
            try:
                measured = zip(group, future.result(), strict=True)
            except (RuntimeError, KeyError) as error:
                print(f"{group[0].group}: FAILED: {error!r}", file=sys.stderr)
                continue
            rows += [{"group": x.group, "variant": x.variant, **dataclasses.asdict(each)} for x, each in measured]
    machine = _machine()
    write_measurements(output, machine, rows)
    print(f"{output}: {len(rows)} of {len(cases)} cases on {machine['device']}")
    return len(rows) == len(cases)


def main() -> int:
    parser = argparse.ArgumentParser(description="Time the validation kernels on a GPU.")
    parser.add_argument("sets", nargs="+", metavar="SET", help="the name of a .toml file beside this script")
    parser.add_argument("--output", type=Path, help="the folder for the results (default: measurements/)")
    parser.add_argument("--smoke", action="store_true", help="run one work-group of each case, to check that it runs")
    parser.add_argument("--jobs", type=int, default=1, help="processes that build at once; they take turns to time")
    parser.add_argument("--rounds", type=int, default=ROUNDS, help="the turns of each variant that count")
    parser.add_argument("--ptx", type=Path, help="a folder in which to keep the driver's builds, by fingerprint")
    arguments = parser.parse_args()
    os.environ["CUDA_CACHE_DISABLE"] = "1"  # a cached build has no log
    os.environ["PYTHONWARNINGS"] = "ignore"  # pyopencl warns of every build log
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.output or (Path(scratch) if arguments.smoke else ROOT / "measurements")
        folder.mkdir(parents=True, exist_ok=True)
        settings = arguments.smoke, arguments.jobs, arguments.ptx, arguments.rounds
        complete = [measure_set(load_cases(name), folder / f"{name}.json", *settings) for name in arguments.sets]
    return 0 if all(complete) else 1


if __name__ == "__main__":
    sys.exit(main())
