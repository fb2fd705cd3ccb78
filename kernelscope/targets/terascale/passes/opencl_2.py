"""Refuse the generic pointers and global variables of OpenCL 2, on which the back end would abort."""

from kernelscope.errors import BuildError
from kernelscope.ir.calls import location_of
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, address_space, instructions, name_of, operands
from kernelscope.records.base import on_line
from kernelscope.targets.terascale.abi import GLOBAL_SPACE

_GENERIC_SPACE = 0
_ADVICE = "TeraScale stops at OpenCL 1.2. Build without -cl-std=CL2.0, or choose a later card, such as gfx1100."


def run(module: Module, kernel: Ref) -> bool:
    for variable in module.globals():
        if address_space(variable) == GLOBAL_SPACE and not name_of(variable).startswith("llvm."):
            raise BuildError(
                "unsupported", f"{name_of(kernel)} uses the global variable {name_of(variable)}. {_ADVICE}"
            )
    for access in (each for each in instructions(kernel) if llvm.IsALoadInst(each) or llvm.IsAStoreInst(each)):
        if address_space(operands(access)[-1]) == _GENERIC_SPACE:
            place = on_line(location_of(access))
            raise BuildError("unsupported", f"{name_of(kernel)} uses a generic pointer{place}. {_ADVICE}")
    return False
