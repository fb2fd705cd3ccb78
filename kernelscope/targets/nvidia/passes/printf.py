"""Turn ``printf`` into the driver's ``vprintf``, which takes the arguments in a buffer.

Clang does this for CUDA and not for OpenCL.
"""

from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.module import INTERNAL_LINKAGE, Module, address_space, instructions, operands, replace, users

_GLOBAL = 1


def lower_printf(module: Module) -> None:
    if not (printf := module.function("printf")) or not llvm.IsDeclaration(printf):
        return
    generic = llvm.PointerTypeInContext(module.context, 0)
    vprintf = llvm.AddFunction(module.ref, b"vprintf", llvm.FunctionType(module.integer(), array([generic] * 2), 2, 0))
    for call in users(printf):
        module.before(call)
        text, *values = (_generic(module, call, value, generic) for value in operands(call)[:-1])
        buffer = _pack(module, call, values) if values else llvm.ConstNull(generic)
        module.before(call)
        replace(call, module.call(vprintf, [text, buffer]))


def _generic(module: Module, call: Ref, value: Ref, generic: Ref) -> Ref:
    """Strings move to global memory: a kernel with ``constant`` arguments may have no generic pointer to one."""
    if not address_space(value):
        return value
    if llvm.IsAGlobalVariable(value) and (text := llvm.GetInitializer(value)):
        value = llvm.AddGlobalInAddressSpace(module.ref, llvm.TypeOf(text), b"__printf_text", _GLOBAL)
        llvm.SetInitializer(value, text)
        llvm.SetGlobalConstant(value, 1)
        llvm.SetLinkage(value, INTERNAL_LINKAGE)
    cast: Ref = llvm.BuildAddrSpaceCast(module.before(call), value, generic, b"")
    return cast


def _pack(module: Module, call: Ref, values: list[Ref]) -> Ref:
    layout = llvm.StructTypeInContext(module.context, array([llvm.TypeOf(value) for value in values]), len(values), 0)
    first = next(instructions(llvm.GetBasicBlockParent(llvm.GetInstructionParent(call))))
    buffer: Ref = llvm.BuildAlloca(module.before(first), layout, b"")
    builder = module.before(call)
    for index, value in enumerate(values):
        llvm.BuildStore(builder, value, llvm.BuildStructGEP2(builder, layout, buffer, index, b""))
    return buffer
