"""Each folder here turns builds for one architecture into Listings, behind :class:`Target`."""

from dataclasses import dataclass
from importlib import import_module
from typing import Protocol, cast

from kernelscope.ir.job import Job
from kernelscope.languages.opencl.clang import Program
from kernelscope.records.builds import Build
from kernelscope.records.device import Device
from kernelscope.records.listing import Listing, Signature
from kernelscope.toolchain.locate import Llvm


@dataclass(frozen=True)
class Tools:
    """What compiles for a device: ``label`` is for people, ``identity`` for the cache."""

    label: str
    identity: str


class Target(Protocol):
    """What the module ``targets/<name>/target.py`` defines. A BuildError becomes a row of the report."""

    def tools(self, llvm: Llvm, device: Device) -> Tools:
        """Raises ToolchainError if something is not installed."""

    def front_end(self, job: Job, build: Build) -> Program:
        """Compile the whole source to bitcode."""

    def back_end(self, job: Job, build: Build, program: Program, kernel: Signature) -> Listing:
        """Generate code for one kernel, so that its failure leaves the others intact."""


def target_for(device: Device) -> Target:
    return cast(Target, import_module(f"kernelscope.targets.{device.target}.target"))
