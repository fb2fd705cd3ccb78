"""Store a vector of chars or shorts that is put together from its lanes as whole words.

Left to pack the lanes itself, the back end may drop such a store without a message.
"""

from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.module import Module, instructions, lanes

NOTE = "A char or short vector is stored as whole words, so counts differ from bare clang's, which may drop the store."
_WORD = 4


def run(module: Module, kernel: Ref) -> bool:
    stores = [each for each in instructions(kernel) if llvm.IsAStoreInst(each) and _is_at_risk(module, each)]
    for store in stores:
        builder, vector = module.before(store), llvm.GetOperand(store, 0)
        for number in range(module.size_of(llvm.TypeOf(vector)) // _WORD):
            index = array([module.constant(number)])
            pointer = llvm.BuildGEP2(builder, module.integer(), llvm.GetOperand(store, 1), index, 1, b"")
            part = llvm.BuildStore(builder, _word(module, builder, vector, number), pointer)
            llvm.SetAlignment(part, _WORD if number else llvm.GetAlignment(store))
            llvm.SetVolatile(part, llvm.GetVolatile(store))
        llvm.InstructionEraseFromParent(store)
    if stores:
        module.run_passes("function(scalarizer,instsimplify,dce)")
    return bool(stores)


def _is_at_risk(module: Module, store: Ref) -> bool:
    vector = llvm.GetOperand(store, 0)
    if not (llvm.IsAInsertElementInst(vector) or llvm.IsAShuffleVectorInst(vector)):
        return False
    size = module.size_of(llvm.GetElementType(llvm.TypeOf(vector)))
    return size < _WORD <= llvm.GetAlignment(store) and size * lanes(vector) % _WORD == 0


def _word(module: Module, builder: Ref, vector: Ref, number: int) -> Ref:
    size = module.size_of(llvm.GetElementType(llvm.TypeOf(vector)))
    word = module.constant(0)
    for offset in range(0, _WORD, size):
        lane = llvm.BuildExtractElement(builder, vector, module.constant((_WORD * number + offset) // size), b"")
        lane = llvm.BuildFreeze(builder, lane, b"")  # the padding of a three-vector must not spoil its word
        lane = llvm.BuildZExt(
            builder, llvm.BuildBitCast(builder, lane, module.integer(8 * size), b""), module.integer(), b""
        )
        word = llvm.BuildOr(builder, word, llvm.BuildShl(builder, lane, module.constant(8 * offset), b""), b"")
    return word
