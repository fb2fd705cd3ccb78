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
"""The release that is used unless another is asked for."""
LLVM_RELEASES = (19, 20, 21, 22)
_EXE = ".exe" if os.name == "nt" else ""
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
    def major(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def identity(self) -> str:
        """Differs between any two builds of the compilers."""
        return " ".join([self.version, *map(file_identity, (self.clang, self.llc, self.library))])

    def tool(self, name: str) -> Path:
        """Another program of this installation, such as ``llvm-mc``."""
        if found := _program(self.prefix, name, self.major):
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


def managed_llvm(major: int = LLVM_MAJOR) -> Path:
    return home() / f"llvm-{major}"


def managed_libclc(major: int = LLVM_MAJOR) -> Path:
    """Each release has a libclc of its own, since LLVM cannot read the bitcode of a later one."""
    return home() / ("libclc" if major == LLVM_MAJOR else f"libclc-{major}")


def find_llvm(major: int = LLVM_MAJOR) -> Llvm:
    """The first complete LLVM of a release. ``KERNELSCOPE_LLVM`` names the only prefix to try for the default."""
    chosen = os.environ.get("KERNELSCOPE_LLVM") if major == LLVM_MAJOR else None
    for prefix in [Path(chosen)] if chosen else _llvm_prefixes(major):
        if llvm := _probe(prefix, major):
            return llvm
    if chosen:
        raise ToolchainError(f"KERNELSCOPE_LLVM is {chosen}, which holds no LLVM {major}. Unset it.")
    raise ToolchainError(f"The compilers (clang and llc {major}) are not installed. {_setup_hint(major)}")


def find_libclc(llvm: Llvm | None = None) -> Libclc:
    """The libclc that setup has installed for an LLVM; for the default one if none is given."""
    major = llvm.major if llvm else LLVM_MAJOR
    if (managed_libclc(major) / "cedar-r600--.bc").is_file():
        return Libclc(managed_libclc(major))
    raise ToolchainError(f"libclc, the library of OpenCL builtins, is not installed. {_setup_hint(major)}")


def _setup_hint(major: int) -> str:
    return SETUP_HINT if major == LLVM_MAJOR else SETUP_HINT.replace("setup`", f"setup --llvm {major}`")


def _probe(prefix: Path, major: int) -> Llvm | None:
    """The LLVM under ``prefix``, if it is complete, runs, and has the GPU back ends."""
    clang, llc = _program(prefix, "clang", major), _program(prefix, "llc", major)
    if not (clang and llc):
        return None
    patterns = (f"lib*/libLLVM*{major}*", "lib*/libLLVM.so", "lib/libLLVM.dylib", "bin/LLVM-C.dll")
    library = next((path for pattern in patterns for path in sorted(prefix.glob(pattern))), None)
    version = _version(llc, file_identity(llc))
    return Llvm(prefix, clang, llc, library, version) if library and version.startswith(f"{major}.") else None


def _llvm_prefixes(major: int) -> Iterator[Path]:
    for prefix in (managed_llvm(major), Path(sys.prefix)):
        yield prefix
        yield prefix / "Library"  # conda's layout on Windows
    for name in (f"clang-{major}", "clang"):
        if found := shutil.which(name):
            yield Path(found).resolve().parent.parent
    for homebrew in ("/opt/homebrew/opt", "/usr/local/opt"):
        yield Path(homebrew, f"llvm@{major}")


def _program(prefix: Path, name: str, major: int) -> Path | None:
    found = (shutil.which(f"{prefix / 'bin' / name}{version}{_EXE}") for version in (f"-{major}", ""))
    return next((Path(path) for path in found if path), None)


@functools.cache
def _version(llc: Path, _identity: str) -> str:
    """Empty if this llc does not run, or has no back end for TeraScale."""
    try:
        text = subprocess.run([llc, "--version"], capture_output=True, text=True, timeout=60).stdout
    except (OSError, subprocess.TimeoutExpired):
        return ""
    version = re.search(r"LLVM version ([\d.]+)", text)
    return version[1] if version and "r600" in text else ""
