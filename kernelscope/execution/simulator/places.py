"""Which source lines the loops, branches and faults of a listing belong to."""

from collections.abc import Iterable, Sequence

from kernelscope.execution.profile import LoopPlace
from kernelscope.listing import Frame, Instruction


def frame_near(code: Sequence[Instruction], index: int) -> Frame | None:
    """The place of an instruction. Where LLVM has lost it, that of the nearest one before it."""
    order = (*range(index, -1, -1), *range(index + 1, len(code)))
    return next((frame for i in order for frame in code[i].frames if frame.file is None and frame.line), None)


def loop_places(code: Sequence[Instruction]) -> tuple[LoopPlace, ...]:
    places = []
    for end, instruction in enumerate(code):
        if instruction.opcode == "END_LOOP" and instruction.target is not None:
            start = instruction.target - 1
            places.append(LoopPlace(start, end, _first_line(code, range(end, start - 1, -1))))
    return tuple(sorted(places, key=lambda place: place.start))


def branch_lines(code: Sequence[Instruction]) -> dict[int, int | None]:
    jumps = (index for index, instruction in enumerate(code) if instruction.opcode == "JUMP")
    return {index: _first_line(code, range(index, -1, -1)) for index in jumps}


def _first_line(code: Sequence[Instruction], indices: Iterable[int]) -> int | None:
    return next((line for index in indices if (line := code[index].line)), None)
