"""Find or install everything that kernelscope needs."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import filelock

from kernelscope.errors import ToolchainError
from kernelscope.toolchain.conda import install_packages
from kernelscope.toolchain.folders import home
from kernelscope.toolchain.libclc import install_libclc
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
    with contextlib.suppress(ToolchainError):
        if given is None:
            return _describe_libclc(llvm)
    with _installing("libclc", say):
        install_libclc(llvm, given)
    return _describe_libclc(llvm)


def ensure_opencl(want_pocl: bool, say: Say) -> str:
    devices = opencl_devices(opencl_environment())
    if not devices or (want_pocl and not opencl_environment()):
        with _installing("PoCL, to run kernels on the CPU", say):
            install_pocl()
        devices = opencl_devices(opencl_environment())
    if not devices:
        raise ToolchainError("PoCL is installed, but pyopencl finds no device in it.")
    return ", ".join(devices)


def _describe_libclc(llvm: Llvm) -> str:
    libclc = find_libclc(llvm)
    return f"{libclc.version} in {libclc.folder}"


@contextlib.contextmanager
def _installing(what: str, say: Say) -> Iterator[None]:
    """Announce an install, and keep other processes from doing one at the same time."""
    say(f"Installing {what}...")
    try:
        home().mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(home() / "setup.lock"):
            yield
    except OSError as error:
        raise ToolchainError(
            f"Cannot install {what} into {home()}: {error}. KERNELSCOPE_HOME can name another folder."
        ) from None
