"""Mark scratch accesses with the source locations of ``abi.MARKER_FILES``. Runs in a worker."""

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.module import Module
from kernelscope.records.listing import Scratch
from kernelscope.targets.terascale.abi import MARKER_FILES


class Markers:
    """A debug scope for each kind of access. Machine IR finds them in the metadata ``kernelscope.<kind>``."""

    def __init__(self, module: Module, kernel: Ref) -> None:
        self._context = module.context
        function, builder = llvm.GetSubprogram(kernel), llvm.CreateDIBuilder(module.ref)
        self._nowhere = llvm.DIBuilderCreateDebugLocation(module.context, 0, 0, function, None)
        self._scopes = {}
        for kind, name in MARKER_FILES.items():
            file = llvm.DIBuilderCreateFile(builder, name.encode(), len(name), b".", 1)
            self._scopes[kind] = llvm.DIBuilderCreateLexicalBlockFile(builder, function, file, 0)
        for title, node in [*self._scopes.items(), ("nowhere", self._nowhere)]:
            value = llvm.MetadataAsValue(module.context, node)
            llvm.AddNamedMetadataOperand(module.ref, f"kernelscope.{title}".encode(), value)
        llvm.DisposeDIBuilder(builder)

    def mark(self, instruction: Ref, kind: Scratch) -> None:
        place = llvm.InstructionGetDebugLoc(instruction) or self._nowhere
        marked = llvm.DIBuilderCreateDebugLocation(self._context, 1, 0, self._scopes[kind], place)
        llvm.InstructionSetDebugLoc(instruction, marked)
