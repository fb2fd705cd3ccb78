"""See what a GPU compiler did to an OpenCL kernel, with no GPU present.

In a notebook, start with ``%load_ext kernelscope`` and ``%%clkernel --help``. In Python, start with
:func:`analyze`.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from IPython.core.interactiveshell import InteractiveShell

    from kernelscope.api import analyze as analyze
    from kernelscope.comparing.comparison import compare as compare
    from kernelscope.errors import ArgumentError as ArgumentError
    from kernelscope.errors import CompileError as CompileError
    from kernelscope.errors import KernelscopeError as KernelscopeError
    from kernelscope.errors import RequirementError as RequirementError
    from kernelscope.errors import SimulationError as SimulationError
    from kernelscope.errors import ToolchainError as ToolchainError
    from kernelscope.execution.images import Image as Image
    from kernelscope.execution.images import Sampler as Sampler
    from kernelscope.execution.measuring.measurement import Measurement as Measurement
    from kernelscope.execution.measuring.steps import Step as Step
    from kernelscope.execution.profile import Simulation as Simulation
    from kernelscope.importers.reading import import_text as import_text
    from kernelscope.launch import Launch as Launch
    from kernelscope.listing import Listing as Listing
    from kernelscope.loading import load as load
    from kernelscope.reducer.reduction import reduce as reduce
    from kernelscope.report import Report as Report

__version__ = "0.1.0"

# Imported on first use, so that loading the extension or starting a worker does not wait for pandas.
_HOMES = {
    "analyze": "api",
    "compare": "comparing.comparison",
    "ArgumentError": "errors",
    "CompileError": "errors",
    "KernelscopeError": "errors",
    "ToolchainError": "errors",
    "Launch": "launch",
    "Listing": "listing",
    "Report": "report",
    "SimulationError": "errors",
    "Image": "execution.images",
    "Sampler": "execution.images",
    "Simulation": "execution.profile",
    "load": "loading",
    "RequirementError": "errors",
    "import_text": "importers.reading",
    "reduce": "reducer.reduction",
    "Measurement": "execution.measuring.measurement",
    "Step": "execution.measuring.steps",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kernelscope' has no attribute {name!r}")
    return getattr(import_module(f"kernelscope.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]


def load_ipython_extension(shell: "InteractiveShell") -> None:
    """Register the magics. IPython calls this for ``%load_ext kernelscope``."""
    import_module("kernelscope.magics").register(shell)
