"""Refuse a kernel that still calls something. The back end would print an error that names no line."""

from kernelscope.errors import BuildError
from kernelscope.ir.calls import calls, demangled, location_of
from kernelscope.ir.capi import Ref
from kernelscope.ir.module import Module, name_of
from kernelscope.records.base import on_line


def run(module: Module, kernel: Ref) -> bool:
    for function in module.functions():
        for call in [] if name_of(function).startswith("llvm.") else calls(function):
            raise BuildError(
                "unsupported",
                f"{name_of(kernel)} calls {demangled(name_of(function))}{on_line(location_of(call))}, and TeraScale "
                "has no such builtin for these arguments: it stops at OpenCL 1.2. Try a later card, such as gfx1100.",
            )
    return False
