"""Make ``printf`` append a record to a global buffer. Neither LLVM nor libclc has it for TeraScale."""

from kernelscope.ir.calls import calls_named
from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.module import Module, address_space, lanes, operands, replace

NOTE = "printf is code too: its atomic, its writes and its ALU work are in these figures."


def run(module: Module, _: Ref) -> bool:
    found = calls_named(module, "printf")
    for call in found:
        builder = module.before(call)
        words = [word for value in operands(call)[:-1] for word in _words(module, builder, value)]
        size = module.constant(4 * (len(words) + 1))
        record = module.call(module.function("__printf_reserve"), [size])
        for index, word in enumerate([size, *words]):
            module.call(module.function("__printf_put"), [record, module.constant(index), word])
        replace(call, module.call(module.function("__printf_result"), [record]))
    return bool(found)


def _words(module: Module, builder: Ref, value: Ref) -> list[Ref]:
    """A value's bytes as they would lie in memory, padded to whole words."""
    if address_space(value) is not None:
        return [llvm.BuildPtrToInt(builder, value, module.integer(), b"")]
    if lanes(value) == 3:
        order = llvm.ConstVector(array([module.constant(lane) for lane in (0, 1, 2, 2)]), 4)
        value = llvm.BuildShuffleVector(builder, value, value, order, b"")
    bits = llvm.SizeOfTypeInBits(module.layout, llvm.TypeOf(value))
    if bits < 32:
        whole = llvm.BuildBitCast(builder, value, module.integer(bits), b"")
        return [llvm.BuildZExt(builder, whole, module.integer(), b"")]
    words = llvm.BuildBitCast(builder, value, llvm.VectorType(module.integer(), bits // 32), b"")
    return [llvm.BuildExtractElement(builder, words, module.constant(index), b"") for index in range(bits // 32)]
