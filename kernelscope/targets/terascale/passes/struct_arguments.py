"""Give a loosely aligned struct argument a slot that can hold its address.

The back end lays out a slot for the struct itself, then reads a pointer from it. If the struct is aligned to less
than a word, as a struct of chars is, that pointer overlaps the arguments beside it.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.kernels import declared_alignment
from kernelscope.ir.module import Module, attribute_kind, parameters

NOTE = "A struct argument aligned to under 4 bytes gets its own slot. Bare clang's code reads across other arguments."
POINTER_ALIGNMENT = 4


def run(module: Module, kernel: Ref) -> bool:
    by_reference, changed = attribute_kind("byref"), False
    for index in range(len(parameters(kernel))):
        is_loose = (declared_alignment(kernel, index) or 1) < POINTER_ALIGNMENT
        if is_loose and llvm.GetEnumAttributeAtIndex(kernel, index + 1, by_reference):
            llvm.RemoveEnumAttributeAtIndex(kernel, index + 1, by_reference)
            changed = True
    return changed
