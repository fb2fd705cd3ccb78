"""Prepare IR for LLVM's AMDGPU back end. Runs in a worker."""

from dataclasses import dataclass
from pathlib import Path

from kernelscope.ir.attributes import set_text_attribute, text_attribute
from kernelscope.ir.kernels import isolate, signature_of
from kernelscope.ir.module import Module
from kernelscope.ir.recursion import refuse_recursion
from kernelscope.ir.symbols import spell_in_ascii
from kernelscope.ir.undefined import refuse_undefined
from kernelscope.targets.amdgcn.budget import Caps

_GROUP_SIZE, _VGPRS = "amdgpu-flat-work-group-size", "amdgpu-num-vgpr"


@dataclass(frozen=True)
class AmdgcnModule:
    ir: str
    caps: Caps


def set_limits(bitcode: Path, cpu: str, group: int | None, vgprs: int | None) -> None:
    """Give kernels the user's limits. Clang takes them only as attributes in the source."""
    with Module(bitcode, cpu) as module:
        for kernel in module.kernels():
            if group and not signature_of(module, kernel).required_size:
                set_text_attribute(module, kernel, _GROUP_SIZE, f"{group},{group}")
            if vgprs:
                set_text_attribute(module, kernel, _VGPRS, str(vgprs))
        module.write(bitcode)


def lower(program: Path, cpu: str, name: str, output: Path) -> AmdgcnModule:
    """Write a module with this kernel alone."""
    with Module(program, cpu) as module:
        kernel = isolate(module, name)
        refuse_undefined(module, "ROCm's device libraries")
        refuse_recursion(kernel)
        spell_in_ascii(module)
        module.write(output)
        waves, vgprs = (text_attribute(kernel, key).partition(",")[0] for key in ("amdgpu-waves-per-eu", _VGPRS))
        return AmdgcnModule(module.text(), Caps(int(waves or 0) or None, int(vgprs or 0) or None))
