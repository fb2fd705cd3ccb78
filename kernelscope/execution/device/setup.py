"""See to it that there is an OpenCL device to measure on."""

from collections.abc import Callable

from kernelscope.errors import ToolchainError
from kernelscope.execution.device.session import all_devices
from kernelscope.toolchain.pocl import install_pocl, opencl_environment
from kernelscope.toolchain.staging import exclusive


def ensure_opencl(want_pocl: bool, say: Callable[[str], None]) -> str:
    """Install PoCL if there is no device, or if it is wanted beside them. Returns the devices' names."""
    devices = all_devices(opencl_environment())
    if not devices or (want_pocl and not opencl_environment()):
        say("Installing PoCL, to run kernels on the CPU...")
        with exclusive("PoCL"):
            install_pocl()
        devices = all_devices(opencl_environment())
    if not devices:
        raise ToolchainError("PoCL is installed, but pyopencl finds no device in it.")
    return ", ".join(device.name for device in devices)
