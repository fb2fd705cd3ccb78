"""Inline every call. The back end has no calls, and gives up on a function that is marked ``noinline``."""

from kernelscope.errors import BuildError
from kernelscope.frontend.capabilities import on_line
from kernelscope.ir.calls import calls, demangled, place_of
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import FUNCTION_INDEX, Module, attribute_kind, instructions, name_of


def run(module: Module, kernel: Ref) -> bool:
    helpers = [function for function in module.functions() if function != kernel and not llvm.IsDeclaration(function)]
    if not helpers:
        return False
    _refuse_recursion(kernel, [kernel], set())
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


def _refuse_recursion(function: Ref, callers: list[Ref], cleared: set[Ref]) -> None:
    for call in instructions(function):
        callee = llvm.IsACallInst(call) and llvm.IsAFunction(llvm.GetCalledValue(call))
        if callee in callers:
            raise BuildError(
                "unsupported",
                f"{demangled(name_of(callee))} is called recursively{on_line(place_of(call))}. OpenCL forbids that, "
                "and TeraScale code has no call stack. Use a loop; GCN and NVIDIA cards do build it.",
            )
        if callee and callee not in cleared:
            _refuse_recursion(callee, [*callers, callee], cleared)
    cleared.add(function)
