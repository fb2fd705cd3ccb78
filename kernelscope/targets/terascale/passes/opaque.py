"""A value that LLVM cannot fold, for passes that must keep it from seeing through something."""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module

_EQUAL = 32


def unknown_zero(module: Module, builder: Ref) -> Ref:
    """No launch has 2**31 groups along z."""
    groups = module.call(module.intrinsic("llvm.r600.read.ngroups.z"))
    zero: Ref = llvm.BuildLShr(builder, groups, module.constant(31), b"")
    return zero


def unknown_truth(module: Module, builder: Ref) -> Ref:
    truth: Ref = llvm.BuildICmp(builder, _EQUAL, unknown_zero(module, builder), module.constant(0), b"")
    return truth
