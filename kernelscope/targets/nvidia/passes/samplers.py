"""Turn each constant sampler into a PTX ``.samplerref``.

Clang leaves a call to ``__translate_sampler_initializer``, which the NVPTX back end knows nothing of.
"""

from kernelscope.errors import BuildError
from kernelscope.ir.capi import array, llvm
from kernelscope.ir.module import Module, replace, users

_NORMALIZED, _ADDRESS_BITS, _LINEAR = 0x01, 0x0E, 0x20
_ADDRESS_MODES = {0: "wrap", 2: "clamp_to_edge", 4: "clamp_to_border", 6: "wrap", 8: "mirror"}


def declare_samplers(module: Module) -> None:
    translate = module.function("__translate_sampler_initializer")
    declared = set()
    for call in users(translate) if translate else ():
        if not llvm.IsAConstantInt(value := llvm.GetOperand(call, 0)):
            raise BuildError("unsupported", "On NVIDIA a sampler must be a constant or a kernel argument.")
        bits = llvm.ConstIntGetZExtValue(value)
        if bits not in declared:
            declared.add(bits)
            declaration = _declaration(bits).encode()
            llvm.AppendModuleInlineAsm(module.ref, declaration, len(declaration))
        kind, text = llvm.FunctionType(llvm.TypeOf(call), None, 0, 0), f"mov.u64 $0, __sampler_{bits};".encode()
        move = llvm.GetInlineAsm(kind, text, len(text), b"=l", 2, 0, 0, 0, 0)
        replace(call, llvm.BuildCall2(module.before(call), kind, move, array(()), 0, b""))


def _declaration(bits: int) -> str:
    fields = [f"addr_mode_{axis} = {_ADDRESS_MODES.get(bits & _ADDRESS_BITS, 'wrap')}" for axis in range(3)]
    fields.append(f"filter_mode = {'linear' if bits & _LINEAR else 'nearest'}")
    fields.append(f"force_unnormalized_coords = {0 if bits & _NORMALIZED else 1}")
    return f".global .samplerref __sampler_{bits} = {{ {', '.join(fields)} }};"
