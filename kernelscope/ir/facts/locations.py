"""Debug locations of the IR, as a listing has them. Runs in a worker."""

import ctypes

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.locations import MAIN_FILE
from kernelscope.records.base import Frame

TAG_FILE = "<block>"
"""The file of a frame whose line is the tag of a block."""


def frame_at(path: str, line: int, column: int) -> Frame:
    file = path.removeprefix("./")
    return Frame(line, column, None if file == MAIN_FILE else file)


def instructions_in(block: Ref) -> list[Ref]:
    found = [llvm.GetFirstInstruction(block)]
    while following := llvm.GetNextInstruction(found[-1]):
        found.append(following)
    return found


class Locations:
    """Reads each location once."""

    def __init__(self) -> None:
        self._read: dict[Ref | None, tuple[tuple[Frame, ...], tuple[int, ...]]] = {None: ((), ())}

    def frames(self, instruction: Ref) -> tuple[Frame, ...]:
        return self.read(llvm.InstructionGetDebugLoc(instruction))[0]

    def read(self, location: Ref | None, outermost: bool = True) -> tuple[tuple[Frame, ...], tuple[int, ...]]:
        """The frames and the tags, the innermost first."""
        if location not in self._read:
            outer = llvm.DILocationGetInlinedAt(location)
            if not outer and not outermost:
                return (), ()
            frames, tags = self.read(outer, outermost=False)
            length = ctypes.c_uint()
            file = llvm.DIScopeGetFile(llvm.DILocationGetScope(location))
            name = llvm.DIFileGetFilename(file, ctypes.byref(length))
            path = ctypes.string_at(name, length.value).decode(errors="replace")
            frame = frame_at(path, llvm.DILocationGetLine(location), llvm.DILocationGetColumn(location))
            if frame.file == TAG_FILE:
                tags = (frame.line, *tags)
            elif frame.line:
                frames = (frame, *frames)
            if not outer:
                return frames, tags
            self._read[location] = frames, tags
        return self._read[location]
