"""End the kernel with a control-flow instruction.

If its last instruction is a barrier or a write to local memory, the back end takes the return for part of that
ALU clause. It then emits no ``CF_END`` and never lays out the clauses, and still reports success.
"""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module, blocks
from kernelscope.targets.terascale.waits import PROGRAM_END, build_wait

_RETURN = 1  # LLVMOpcode


def run(module: Module, kernel: Ref) -> bool:
    module.run_passes("function(mergereturn)")
    for last in map(llvm.GetBasicBlockTerminator, blocks(kernel)):
        if llvm.GetInstructionOpcode(last) == _RETURN:
            module.before(last)
            build_wait(module, PROGRAM_END)
    return True
