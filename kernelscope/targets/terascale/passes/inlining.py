"""Inline every call. The back end has no calls, and gives up on a function that is marked ``noinline``."""

from kernelscope.ir.calls import calls
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import FUNCTION_INDEX, Module, attribute_kind
from kernelscope.ir.recursion import refuse_recursion


def run(module: Module, kernel: Ref) -> bool:
    helpers = [function for function in module.functions() if function != kernel and not llvm.IsDeclaration(function)]
    if not helpers:
        return False
    refuse_recursion(kernel)
    always = llvm.CreateEnumAttribute(module.context, attribute_kind("alwaysinline"), 0)
    for function in (kernel, *helpers):
        for name in ("optnone", "noinline"):
            llvm.RemoveEnumAttributeAtIndex(function, FUNCTION_INDEX, attribute_kind(name))
    for helper in helpers:
        llvm.AddAttributeAtIndex(helper, FUNCTION_INDEX, always)
        for call in calls(helper):
            llvm.RemoveCallSiteEnumAttribute(call, FUNCTION_INDEX, attribute_kind("noinline"))
    module.run_passes("always-inline,globaldce")
    return True
