"""Find ROCm's device libraries, which hold the OpenCL builtins."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from kernelscope.errors import ToolchainError
from kernelscope.toolchain.locate import SETUP_HINT, Llvm, managed_llvm

_FOLDERS = ("lib/amdgcn/bitcode", "amdgcn/bitcode")


@dataclass(frozen=True)
class DeviceLibraries:
    prefix: Path
    folder: Path

    @property
    def version(self) -> str:
        """The release that conda installed; otherwise a digest, since the bitcode does not state one."""
        if record := next((self.prefix / "conda-meta").glob("rocm-device-libs-*.json"), None):
            return record.name.split("-")[3]
        return hashlib.sha256((self.folder / "ocml.bc").read_bytes()).hexdigest()[:8]

    def supports(self, cpu: str) -> bool:
        return (self.folder / f"oclc_isa_version_{cpu.removeprefix('gfx')}.bc").is_file()


def find_device_libraries(llvm: Llvm) -> DeviceLibraries:
    """Those beside the compilers, else those that setup installed, else those of ROCm itself."""
    for prefix in (llvm.prefix, managed_llvm(llvm.major), Path(os.environ.get("ROCM_PATH") or "/opt/rocm")):
        for folder in (*_FOLDERS, f"lib/clang/{llvm.major}/amdgcn/bitcode"):
            if (prefix / folder / "opencl.bc").is_file():
                return DeviceLibraries(prefix, prefix / folder)
    raise ToolchainError(f"rocm-device-libs, the builtins for GCN, CDNA and RDNA, is not installed. {SETUP_HINT}")
