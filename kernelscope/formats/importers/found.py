"""What a reader finds in another tool's output, before it is matched with cards and made a Report."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from kernelscope.records.builds import Finding
from kernelscope.records.device import Device
from kernelscope.records.listing import Listing

UNNAMED = "unnamed"
"""The name of a kernel whose name the text does not give."""


@dataclass(frozen=True)
class FoundKernel:
    """One listing, or one row of a table."""

    tool: str
    """Who produced the figures."""
    listing: Callable[[Device], Listing]
    """Figures such as occupancy depend on the card, which may be chosen only later."""
    name: str | None = None
    device: str | None = None
    """The device as the text names it."""
    target: str | None = None
    """The architecture that the code is for. None for a row of a table, which is about its own card only."""
    likely_device: str | None = None
    """A card that could run the code, for when nothing names one."""
    failure: str | None = None
    """Why there are no figures."""
    findings: tuple[Finding, ...] = ()


def llvm_name(assembly: str) -> str:
    """The compiler that wrote some assembly, with its version if it signed it."""
    version = re.search(r"clang version (\d+\.\d+\.\d+)", assembly)
    return f"LLVM {version[1]}" if version else "LLVM"
