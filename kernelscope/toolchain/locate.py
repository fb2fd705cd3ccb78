"""Find an installed LLVM and libclc."""

import functools
import hashlib
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from kernelscope.errors import ToolchainError
from kernelscope.toolchain.folders import home

LLVM_MAJOR = 22
SETUP_HINT = "Run `kernelscope setup` in a terminal, or `%kernelscope setup` in a notebook cell."


@dataclass(frozen=True)
class Llvm:
    """One installation of clang, llc and their shared library."""

    prefix: Path
    clang: Path
    llc: Path
    library: Path
    version: str

    @property
    def identity(self) -> str:
        """Differs between any two builds of the compilers."""
        return " ".join([self.version, *map(file_identity, (self.clang, self.llc, self.library))])

    def tool(self, name: str) -> Path:
        """Another program of this installation, such as ``llvm-mc``."""
        if found := _program(self.prefix, name):
            return found
        raise ToolchainError(f"{name} is missing from the LLVM in {self.prefix}. {SETUP_HINT}")


@dataclass(frozen=True)
class Libclc:
    """A folder of libclc's bitcode libraries."""

    folder: Path

    def library(self, name: str) -> Path:
        """The library for a target, named as in ``cedar-r600--``."""
        path = self.folder / f"{name}.bc"
        if not path.is_file():
            raise ToolchainError(f"The libclc in {self.folder} has no {path.name}. {SETUP_HINT}")
        return path

    @property
    def version(self) -> str:
        """The release, which setup records; otherwise a digest, since the bitcode does not state one."""
        stamp = self.folder / "VERSION"
        if stamp.is_file():
            return stamp.read_text(encoding="utf-8").strip()
        return hashlib.sha256(self.library("cedar-r600--").read_bytes()).hexdigest()[:8]


def file_identity(path: Path) -> str:
    """Changes when the file is replaced."""
    status = path.stat()
    return f"{path}:{status.st_size}:{status.st_mtime_ns}"


def managed_llvm() -> Path:
    return home() / f"llvm-{LLVM_MAJOR}"


def managed_libclc() -> Path:
    return home() / "libclc"


def find_llvm() -> Llvm:
    """The first complete LLVM of the right release. ``KERNELSCOPE_LLVM`` names the only prefix to try."""
    chosen = os.environ.get("KERNELSCOPE_LLVM")
    for prefix in [Path(chosen)] if chosen else _llvm_prefixes():
        if llvm := probe_llvm(prefix):
            return llvm
    if chosen:
        raise ToolchainError(f"KERNELSCOPE_LLVM is {chosen}, which holds no LLVM {LLVM_MAJOR}. Unset it.")
    raise ToolchainError(f"The compilers (clang and llc {LLVM_MAJOR}) are not installed. {SETUP_HINT}")


def find_libclc() -> Libclc:
    """The libclc that setup has installed and checked."""
    if (managed_libclc() / "cedar-r600--.bc").is_file():
        return Libclc(managed_libclc())
    raise ToolchainError(f"libclc, the library of OpenCL builtins, is not installed. {SETUP_HINT}")


def probe_llvm(prefix: Path) -> Llvm | None:
    """The LLVM under ``prefix``, if it is complete, runs, and has the GPU back ends."""
    clang, llc = _program(prefix, "clang"), _program(prefix, "llc")
    patterns = (f"lib*/libLLVM*{LLVM_MAJOR}*", "lib*/libLLVM.so", "lib/libLLVM.dylib", "bin/LLVM-C.dll")
    library = next((path for pattern in patterns for path in sorted(prefix.glob(pattern))), None)
    if not (clang and llc and library):
        return None
    version = _version(llc, file_identity(llc))
    return Llvm(prefix, clang, llc, library, version) if version else None


def _llvm_prefixes() -> Iterator[Path]:
    yield managed_llvm()
    yield managed_llvm() / "Library"  # conda's layout on Windows
    yield Path(sys.prefix)
    yield Path(sys.prefix) / "Library"
    for name in (f"clang-{LLVM_MAJOR}", "clang"):
        if found := shutil.which(name):
            yield Path(found).resolve().parent.parent
    for homebrew in ("/opt/homebrew/opt", "/usr/local/opt"):
        yield Path(homebrew, f"llvm@{LLVM_MAJOR}")


def _program(prefix: Path, name: str) -> Path | None:
    found = (shutil.which(prefix / "bin" / each) for each in (f"{name}-{LLVM_MAJOR}", name))
    return next((Path(path) for path in found if path), None)


@functools.cache
def _version(llc: Path, _identity: str) -> str | None:
    try:
        text = subprocess.run([llc, "--version"], capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return None
    version = re.search(rf"LLVM version ({LLVM_MAJOR}\.[\d.]+)", text)
    return version[1] if version and "r600" in text else None
