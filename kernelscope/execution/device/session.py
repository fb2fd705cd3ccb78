"""Find a device, and keep a worker process on it through crashes and time-outs."""

import contextlib
import dataclasses
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from kernelscope.errors import ArgumentError, BuildError, ToolchainError
from kernelscope.execution.device.records import BoundLaunch, DriverView, HostMemory, ProgramText, RealDevice
from kernelscope.records.listing import Signature
from kernelscope.toolchain.child import Child
from kernelscope.toolchain.pocl import opencl_environment
from kernelscope.toolchain.runner import DEFAULT_SECONDS, Runner

_WORKER = "kernelscope.execution.device.worker"
_CRASH_HINT = "The usual cause is an index outside a buffer: check the arrays' sizes against the global size."


class Worker:
    """A process that sees the drivers of one environment."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self._child = Child("The OpenCL process", _WORKER, environment=environment)

    def ask(self, method: str, *arguments: object, seconds: float = DEFAULT_SECONDS) -> Any:
        """Call a method of the worker's Bench."""
        succeeded, value = self._child.ask(Runner(seconds, memory_bytes=sys.maxsize), (method, arguments))
        if not succeeded:
            raise value
        return value

    def devices(self) -> list[RealDevice]:
        try:
            return list(self.ask("devices"))
        except BuildError:  # a broken driver must not hide those of the other environment
            return []

    def close(self) -> None:
        self._child.close()


class Session:
    """A device. After a failure the worker is replaced, and is given again what a request needs."""

    def __init__(self, wanted: object, seconds: float) -> None:
        self._worker: Worker | None
        self._worker, self.device, self.neighbours = _find(wanted)
        self._environment, self._seconds = self._worker.environment, seconds
        self._opened = False
        self._stored: set[int] = set()
        self._prepared: dict[int, dict[str, DriverView]] = {}

    def build(self, text: ProgramText) -> dict[str, Signature]:
        return dict(self._ask("build", text))

    def prepare(
        self, number: int, text: ProgramText, calls: Sequence[BoundLaunch], memory: Mapping[int, HostMemory]
    ) -> dict[str, DriverView]:
        """Make some launches ready to run, unless they are."""
        if number not in self._prepared:
            for slot in (slot for call in calls for slot in call.memory if slot.key not in self._stored):
                self._ask("store", slot, memory[slot.key])
                self._stored.add(slot.key)
            self._prepared[number] = self._ask("prepare", number, text, calls)
        return self._prepared[number]

    def run(self, number: int) -> float:
        try:
            return float(self._ask("run", number, seconds=self._seconds))
        except BuildError as error:
            if error.status == "timeout":
                message = f"It was stopped after {self._seconds:g} s. If it does end, give it a longer time limit."
                raise BuildError("timeout", message) from None
            if error.status == "crashed":
                raise BuildError("crashed", f"{error} {_CRASH_HINT}") from None
            raise

    def results(self, number: int) -> dict[str, Any]:
        return dict(self._ask("results", number))

    def close(self) -> None:
        if self._worker:
            self._worker.close()
        self._worker, self._opened = None, False
        self._stored.clear()
        self._prepared.clear()

    def _ask(self, method: str, *arguments: object, seconds: float = DEFAULT_SECONDS) -> Any:
        self._worker = self._worker or Worker(self._environment)
        try:
            if not self._opened:
                self._worker.ask("open", self.device)
                self._opened = True
            return self._worker.ask(method, *arguments, seconds=seconds)
        except BuildError as error:
            if error.status in ("crashed", "timeout") or method in ("run", "results"):
                self.close()  # a kernel that went wrong may have spoilt any memory of the process
            raise


def all_devices(pocl: Mapping[str, str]) -> list[RealDevice]:
    """The machine's own devices, then those of the PoCL that setup installed."""
    found = []
    for environment in [{}, pocl] if pocl else [{}]:
        with contextlib.closing(Worker(environment)) as worker:
            found += worker.devices()
    return list({str(device): device for device in found}.values())


def _find(wanted: object) -> tuple[Worker, RealDevice, list[RealDevice]]:
    """A worker that sees the wanted device, that device, and the others that turned up on the way."""
    wanted, seen = _understood(wanted), list[RealDevice]()
    pocl = opencl_environment()
    for environment in ([pocl, {}] if wanted is None else [{}, pocl]) if pocl else [{}]:
        with contextlib.ExitStack() as unless_found:
            worker = unless_found.enter_context(contextlib.closing(Worker(environment)))
            seen += (devices := worker.devices())
            if device := next(_matching(wanted, devices), None):
                unless_found.pop_all()
                return worker, device, [other for other in seen if other != device]
    if not seen:
        raise ToolchainError("There is no OpenCL device to measure on. `kernelscope setup` installs PoCL for the CPU.")
    names = "; ".join(dict.fromkeys(map(str, seen)))
    raise ArgumentError(f"This machine has no OpenCL device {str(wanted)!r} to measure on. It has: {names}.")


def _understood(wanted: object) -> str | RealDevice | None:
    if wanted is None or (isinstance(wanted, str) and wanted.strip()):
        return wanted
    if cl := sys.modules.get("pyopencl"):
        from kernelscope.execution.device.driver import describe_device

        if isinstance(wanted, cl.Context):
            wanted = wanted.devices[0]
        elif isinstance(wanted, cl.CommandQueue):
            wanted = wanted.device
        if isinstance(wanted, cl.Device):
            return describe_device(wanted)
    raise ArgumentError(f"device must be part of a device's name, or a pyopencl context or device, not {wanted!r}.")


def _matching(wanted: str | RealDevice | None, devices: Sequence[RealDevice]) -> Iterator[RealDevice]:
    """The best first."""
    if wanted is None:
        yield from sorted(devices, key=lambda device: (not device.is_pocl_cpu, device.kind != "GPU"))
    elif isinstance(wanted, str):
        words = wanted.lower().split()
        for device in devices:
            if all(word in f"{device} {'pocl' * device.is_pocl_cpu}".lower() for word in words):
                yield device
    else:
        alike = [device for device in devices if dataclasses.replace(wanted, place=device.place) == device]
        yield from sorted(alike, key=lambda device: (device.place[1] != wanted.place[1], device.place != wanted.place))
