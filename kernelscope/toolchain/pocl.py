"""PoCL, which runs OpenCL on the CPU for machines that have no other OpenCL device."""

import os
import subprocess
import sys
from pathlib import Path

from kernelscope.toolchain.conda import install_packages
from kernelscope.toolchain.folders import home

_LIST_DEVICES = "import pyopencl\nfor p in pyopencl.get_platforms():\n for d in p.get_devices(): print(d.name.strip())"


def install_pocl() -> None:
    install_packages(["pocl-cpu"], _prefix())


def opencl_environment() -> dict[str, str]:
    """The variables with which pyopencl finds the PoCL that setup installed; empty if it installed none."""
    vendors = _prefix() / "etc" / "OpenCL" / "vendors"
    return {"OCL_ICD_VENDORS": str(vendors)} if vendors.is_dir() else {}


def opencl_devices(environment: dict[str, str]) -> list[str]:
    """The names of the devices that pyopencl sees. It is asked in a child, since drivers can crash."""
    command = [sys.executable, "-c", _LIST_DEVICES]
    try:
        found = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=120)
    except subprocess.TimeoutExpired:
        return []
    return found.stdout.splitlines()


def _prefix() -> Path:
    return home() / "pocl"
