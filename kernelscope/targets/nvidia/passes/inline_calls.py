"""Inline every function that the user has not marked ``noinline``, as NVIDIA's driver does.

Clang moves a kernel's body into a twin function, and for PTX marks both ``noinline``. Left so, every kernel
would be a call, with the registers and the stack frame of one.
"""

from kernelscope.ir.attributes import force_inline, has_attribute
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, name_of

TWIN = "__clang_ocl_kern_imp_"


def inline_calls(module: Module, kernel: Ref) -> None:
    for function in module.functions():
        is_kept = has_attribute(function, "noinline") and not name_of(function).startswith(TWIN)
        if function != kernel and not llvm.IsDeclaration(function) and not is_kept:
            force_inline(module, function)
