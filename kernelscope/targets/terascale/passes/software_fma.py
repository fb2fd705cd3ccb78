"""Call libclc's ``fma`` in software on chips without the instruction.

LLVM turns the builtin into its own intrinsic before libclc's version is inlined, and then cannot select it.
"""

from kernelscope.ir.calls import calls
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, lanes, name_of, operands, replace

NOTE = (
    "This chip has no fused multiply-add, so each fma is about a hundred bundles of software. mad is one instruction."
)


def run(module: Module, _: Ref) -> bool:
    software = module.function("__software_fma")  # linked only for such chips
    intrinsics = [function for function in module.functions() if name_of(function).startswith("llvm.fma.")]
    found = [call for function in intrinsics for call in calls(function)] if software else []
    for call in found:
        builder, arguments = module.before(call), operands(call)[:3]
        if llvm.TypeOf(call) == llvm.FloatTypeInContext(module.context):
            replace(call, module.call(software, arguments))
            continue
        result = llvm.GetPoison(llvm.TypeOf(call))
        for lane in map(module.constant, range(lanes(call))):
            elements = [llvm.BuildExtractElement(builder, argument, lane, b"") for argument in arguments]
            result = llvm.BuildInsertElement(builder, result, module.call(software, elements), lane, b"")
        replace(call, result)
    return bool(found)
