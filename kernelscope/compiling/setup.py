"""Find or install everything that kernelscope needs."""

import contextlib
import os
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from kernelscope.errors import ToolchainError
from kernelscope.targets.libclc import TERASCALE_FILES, install_libclc
from kernelscope.targets.nvidia.toolkit import install_nvidia_tools, toolkits
from kernelscope.targets.terascale.abridged import abridge
from kernelscope.toolchain.conda import install_packages
from kernelscope.toolchain.folders import home
from kernelscope.toolchain.locate import Llvm, find_libclc, find_llvm, managed_llvm
from kernelscope.toolchain.pocl import install_pocl, opencl_devices, opencl_environment

Say = Callable[[str], None]


def llvm_packages(major: int) -> tuple[str, ...]:
    return (f"clang-{major}", f"llvm-tools-{major}", "rocm-device-libs")


def ensure_llvm(major: int, say: Say) -> Llvm:
    with contextlib.suppress(ToolchainError):
        return find_llvm(major)
    with _installing(f"clang and llc {major}", say):
        with contextlib.suppress(ToolchainError):
            return find_llvm(major)  # another setup has finished while this one waited
        install_packages(llvm_packages(major), managed_llvm(major))
    return find_llvm(major)


def ensure_libclc(llvm: Llvm, given: Path | None, say: Say) -> str:
    if given or not _has_libclc(llvm):
        with _installing("libclc", say):
            install_libclc(llvm, given)
    libclc = find_libclc(llvm)
    if os.access(libclc.folder, os.W_OK):
        with _exclusive("libclc"):
            for name in TERASCALE_FILES:
                abridge(llvm, libclc.folder / name)
    return f"{libclc.version} in {libclc.folder}"


def ensure_nvidia(say: Say) -> str:
    with _exclusive("NVIDIA's tools"):
        install_nvidia_tools(say)
    return ", ".join(dict.fromkeys(f"ptxas {toolkit.version}" for toolkit in toolkits()))


def ensure_opencl(want_pocl: bool, say: Say) -> str:
    devices = opencl_devices(opencl_environment())
    if not devices or (want_pocl and not opencl_environment()):
        with _installing("PoCL, to run kernels on the CPU", say):
            install_pocl()
        devices = opencl_devices(opencl_environment())
    if not devices:
        raise ToolchainError("PoCL is installed, but pyopencl finds no device in it.")
    return ", ".join(devices)


def _has_libclc(llvm: Llvm) -> bool:
    with contextlib.suppress(ToolchainError):
        return bool(find_libclc(llvm))
    return False


def _installing(what: str, say: Say) -> contextlib.AbstractContextManager[None]:
    say(f"Installing {what}...")
    return _exclusive(what)


@contextlib.contextmanager
def _exclusive(what: str) -> Iterator[None]:
    """Keep other processes from installing at the same time."""
    try:
        home().mkdir(parents=True, exist_ok=True)
        # A shared home may be read-only, which matters only if something turns out to be missing.
        with filelock.FileLock(home() / "setup.lock") if os.access(home(), os.W_OK) else contextlib.nullcontext():
            yield
    except OSError as error:
        raise ToolchainError(
            f"Cannot install {what} into {home()}: {error}. KERNELSCOPE_HOME can name another folder."
        ) from None
