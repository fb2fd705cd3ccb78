"""Make a memory fence wait for earlier writes. libclc lacks the fences, and the back end lacks ``fence``."""

from kernelscope.ir.calls import calls_named
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module
from kernelscope.targets.terascale.waits import FENCE, build_wait


def run(module: Module, _: Ref) -> bool:
    found = calls_named(module, "mem_fence", "read_mem_fence", "write_mem_fence")
    for call in found:
        module.before(call)
        build_wait(module, FENCE)
        llvm.InstructionEraseFromParent(call)
    return bool(found)
