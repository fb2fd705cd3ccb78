"""Split the copy or fill of a struct or array into short ones.

From 128 bytes on, the NVPTX back end makes it a loop that moves one byte at a time. The driver moves whole words.
"""

from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.module import Module, instructions, operands

_LOOPS_FROM, _PIECE, _LONGEST = 128, 64, 8192


def split_copies(module: Module) -> None:
    for function in module.functions():
        for call in instructions(function):
            if llvm.IsAMemCpyInst(call) or llvm.IsAMemSetInst(call):
                size = llvm.GetOperand(call, 2)
                if llvm.IsAConstantInt(size) and _LOOPS_FROM <= llvm.ConstIntGetZExtValue(size) <= _LONGEST:
                    _split(module, call, llvm.ConstIntGetZExtValue(size))


def _split(module: Module, call: Ref, size: int) -> None:
    pointers = operands(call)[: 2 if llvm.IsAMemCpyInst(call) else 1]
    for start in range(0, size, _PIECE):
        builder, piece = module.before(call), llvm.InstructionClone(call)  # a clone keeps the alignments
        offset = array([module.constant(start, 64)])
        for index, pointer in enumerate(pointers):
            llvm.SetOperand(piece, index, llvm.BuildGEP2(builder, module.integer(8), pointer, offset, 1, b""))
        llvm.SetOperand(piece, 2, llvm.ConstInt(llvm.TypeOf(llvm.GetOperand(call, 2)), min(_PIECE, size - start), 0))
        llvm.InsertIntoBuilder(builder, piece)
    llvm.InstructionEraseFromParent(call)
