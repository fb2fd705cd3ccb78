"""Generate assembly in a worker. For a small kernel, starting llc takes longer than the work does."""

import ctypes
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.ir.capi import llvm, owned_text
from kernelscope.ir.module import Module

_ASSEMBLY_FILE = 0


def assembly_of(bitcode: Path, cpu: str) -> str:
    """What ``llc -O3`` prints with no other flag."""
    buffer, message = ctypes.c_void_p(), ctypes.c_void_p()
    with Module(bitcode, cpu) as module, module.target_machine() as machine:
        llvm.SetTargetMachineAsmVerbosity(machine, 1)
        places = ctypes.byref(message), ctypes.byref(buffer)
        if llvm.TargetMachineEmitToMemoryBuffer(machine, module.ref, _ASSEMBLY_FILE, *places):
            raise BuildError("error", f"LLVM cannot generate code: {owned_text(message.value)}")
    text = ctypes.string_at(llvm.GetBufferStart(buffer), llvm.GetBufferSize(buffer))
    llvm.DisposeMemoryBuffer(buffer)
    return text.decode(errors="replace")
