"""Replace each source location by a line number that indexes a table.

nvdisasm gives back a file and a line, and no column or chain of inlined calls. A number survives the trip.
"""

from kernelscope.ir.capi import Ref, llvm, sized_text
from kernelscope.ir.locations import MAIN_FILE
from kernelscope.ir.module import Module, instructions
from kernelscope.records.base import Frame

LocationTable = dict[int, tuple[Frame, ...]]
_FIRST = 10_000_000  # beyond any real line, such as those that llc gives to the start of a function


def number_locations(module: Module, has_twin: bool) -> LocationTable:
    """``has_twin`` says that the kernel only calls a twin with its body, which is no place in the source."""
    numbers: dict[tuple[Frame, ...], int] = {}
    seen: dict[int, int] = {}
    for function in module.functions():
        scope = llvm.GetSubprogram(function)
        for instruction in instructions(function) if scope else ():
            if location := llvm.InstructionGetDebugLoc(instruction):
                if location not in seen:
                    seen[location] = numbers.setdefault(_frames(location, has_twin), len(numbers) + _FIRST)
                numbered = llvm.DIBuilderCreateDebugLocation(module.context, seen[location], 0, scope, None)
                llvm.InstructionSetDebugLoc(instruction, numbered)
    return {number: frames for frames, number in numbers.items()}


def _frames(location: Ref | None, has_twin: bool) -> tuple[Frame, ...]:
    """As ``parse_frames`` gives them: without line 0, and without the kernel's call of its twin."""
    chain = []
    while location:
        file = sized_text(llvm.DIFileGetFilename, llvm.DIScopeGetFile(llvm.DILocationGetScope(location)))
        file = file.removeprefix("./")
        line, column = llvm.DILocationGetLine(location), llvm.DILocationGetColumn(location)
        chain.append(Frame(line, column, None if file == MAIN_FILE else file))
        location = llvm.DILocationGetInlinedAt(location)
    return tuple(frame for frame in (chain[:-1] if has_twin else None) or chain if frame.line)
