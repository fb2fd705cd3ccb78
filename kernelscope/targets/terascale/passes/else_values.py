"""Keep LLVM from hoisting a value out of an ``else`` block that more than a plain if-else leads to.

StructurizeCFG moves a free instruction, such as a cast or the choice of a vector's element, out of an ``else``
block if a phi takes it. It then assumes that there were only two paths, and on any other the phi gets garbage
(llvm-project pull request 183792). A value that has a cost stays where it is.
"""

from collections import defaultdict

from kernelscope.ir.capi import Ref, array, llvm
from kernelscope.ir.facts.preparing import successors
from kernelscope.ir.facts.slicing import opcode_of
from kernelscope.ir.module import Module, address_space, blocks, instructions, operands
from kernelscope.targets.terascale.passes.opaque import unknown_truth, unknown_zero

NOTE = "A few ALU instructions are added to bare clang's code, which may lose a value that is set in an else branch."
_FREE = {"getelementptr", "zext", "extractelement", "insertelement", "shufflevector", "freeze"}
_SINKING = {"trunc", "ptrtoint", "inttoptr", "bitcast", "addrspacecast"}
"""Free too, and CodeGenPrepare may sink them into the block from wherever they are."""


def run(module: Module, kernel: Ref) -> bool:
    sources: dict[Ref, list[Ref]] = defaultdict(list)
    for block in blocks(kernel):
        for target in successors(block):
            sources[target].append(block)
    changed = False
    for phi in [each for each in instructions(kernel) if llvm.IsAPHINode(each)]:
        for index, value in enumerate(operands(phi)):
            block = llvm.GetIncomingBlock(phi, index)
            is_else = len(successors(block)) == 1 and any(len(successors(each)) > 1 for each in sources[block])
            has_other_paths = len(sources[block]) > 1 or llvm.CountIncoming(phi) > 2
            if is_else and has_other_paths and _may_be_hoisted(value, block):
                llvm.SetOperand(phi, index, _anchored(module, value, block))
                changed = True
    return changed


def _may_be_hoisted(value: Ref, block: Ref) -> bool:
    def is_inside(each: Ref) -> bool:
        return bool(llvm.IsAInstruction(each)) and llvm.GetInstructionParent(each) == block

    if not llvm.IsAInstruction(value) or any(map(is_inside, operands(value))):
        return False
    opcode = opcode_of(value)
    return opcode in _SINKING or (is_inside(value) and (opcode in _FREE or bool(llvm.IsAExtractValueInst(value))))


def _anchored(module: Module, value: Ref, block: Ref) -> Ref:
    builder = module.before(llvm.GetBasicBlockTerminator(block))
    if address_space(value) is None:
        same: Ref = llvm.BuildSelect(
            builder, unknown_truth(module, builder), value, llvm.ConstNull(llvm.TypeOf(value)), b""
        )
    else:
        same = llvm.BuildGEP2(builder, module.integer(8), value, array([unknown_zero(module, builder)]), 1, b"")
    return same
