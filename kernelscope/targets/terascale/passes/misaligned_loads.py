"""Split a load that may be misaligned into loads that are not.

The back end does this for stores, but gives a load one fetch whatever its alignment: for ``vload4`` of chars, a
field of a packed struct, or neighbouring bytes that the optimiser has merged. A fetch needs an aligned address.
"""

from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.module import POINTER_KIND, VECTOR_KIND, Module, instructions, lanes, replace

NOTE = "A load that may be misaligned becomes several fetches. Bare clang has one, which needs an aligned address."
_WORD = 4


def run(module: Module, kernel: Ref) -> bool:
    loads = [each for each in instructions(kernel) if llvm.IsALoadInst(each) and _is_misaligned(module, each)]
    for load in loads:
        kind = llvm.TypeOf(load)
        builder = module.before(load)
        if llvm.GetTypeKind(kind) != VECTOR_KIND:
            replace(load, _scalar(module, load, kind, 0))
            continue
        element, vector = llvm.GetElementType(kind), llvm.GetPoison(kind)
        for lane in range(lanes(load)):
            value = _scalar(module, load, element, lane * module.size_of(element))
            vector = llvm.BuildInsertElement(builder, vector, value, module.constant(lane), b"")
        replace(load, vector)
    return bool(loads)


def _is_misaligned(module: Module, load: Ref) -> bool:
    return bool(llvm.GetAlignment(load) < min(llvm.StoreSizeOfType(module.layout, llvm.TypeOf(load)), _WORD))


def _scalar(module: Module, load: Ref, kind: Ref, start: int) -> Ref:
    """The value of this type that lies ``start`` bytes into what ``load`` reads."""
    builder, size = module.before(load), llvm.StoreSizeOfType(module.layout, kind)
    bits, whole = 8 * size, module.integer(8 * size)
    step = llvm.GetAlignment(load) if size % llvm.GetAlignment(load) == 0 else 1
    value: Ref = module.constant(0, bits)
    for offset in range(0, size, step):
        index = array([module.constant(start + offset)])
        pointer = llvm.BuildGEP2(builder, module.integer(8), llvm.GetOperand(load, 0), index, 1, b"")
        piece = llvm.BuildLoad2(builder, module.integer(8 * step), pointer, b"")
        llvm.SetAlignment(piece, step)
        llvm.SetVolatile(piece, llvm.GetVolatile(load))
        piece = llvm.BuildIntCast2(builder, piece, whole, 0, b"")
        if offset:
            piece = llvm.BuildOr(
                builder, value, llvm.BuildShl(builder, piece, module.constant(8 * offset, bits), b""), b""
            )
        value = piece
    cast = llvm.BuildIntToPtr if llvm.GetTypeKind(kind) == POINTER_KIND else llvm.BuildBitCast
    result: Ref = cast(builder, value, kind, b"")
    return result
