"""Generate and check assembly in a worker. For a small kernel, starting llc takes longer than the work does."""

import contextlib
import ctypes
from collections.abc import Iterator, Sequence
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.ir.capi import Ref, llvm, owned_text
from kernelscope.ir.module import Module

_ASSEMBLY_FILE, _OBJECT_FILE = 0, 1
_ERROR = 0
_HANDLER = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p)


def assembly_of(
    bitcode: Path, cpu: str, features: str = "", options: Sequence[str] = (), *, is_pic: bool = False
) -> str:
    """What ``llc -O3`` prints. The back end's ``options`` stay set in the worker, until they are given again."""
    if options:
        llvm.set_options(*options)
    with Module(bitcode, cpu) as module, module.target_machine(features, is_pic=is_pic) as machine:
        llvm.SetTargetMachineAsmVerbosity(machine, 1)
        return _emit(module, machine, _ASSEMBLY_FILE).decode(errors="replace")


def check_assembly(assembly: str, triple: str, cpu: str, features: str) -> None:
    """Raise BuildError if LLVM's assembler refuses it."""
    with Module(f'target triple = "{triple}"'.encode(), cpu) as module, module.target_machine(features) as machine:
        llvm.AppendModuleInlineAsm(module.ref, code := assembly.encode(), len(code))
        _emit(module, machine, _OBJECT_FILE)


def _emit(module: Module, machine: Ref, kind: int) -> bytes:
    buffer, message = ctypes.c_void_p(), ctypes.c_void_p()
    with _errors_of(module) as errors:
        if llvm.TargetMachineEmitToMemoryBuffer(machine, module.ref, kind, ctypes.byref(message), ctypes.byref(buffer)):
            errors.append(owned_text(message.value))
    code = ctypes.string_at(llvm.GetBufferStart(buffer), llvm.GetBufferSize(buffer))
    llvm.DisposeMemoryBuffer(buffer)
    if errors:
        raise BuildError("error", f"LLVM cannot generate code: {errors[0]}")
    return code


@contextlib.contextmanager
def _errors_of(module: Module) -> Iterator[list[str]]:
    """With no handler, LLVM ends the process at the first error."""
    errors: list[str] = []

    def note(diagnostic: Ref, _context: Ref) -> None:
        if llvm.GetDiagInfoSeverity(diagnostic) == _ERROR:
            errors.append(owned_text(llvm.GetDiagInfoDescription(diagnostic)))

    llvm.ContextSetDiagnosticHandler(module.context, handler := _HANDLER(note), None)
    try:
        yield errors
    finally:
        llvm.ContextSetDiagnosticHandler(module.context, None, None)
        del handler
