"""Mark every block of a module with a number, as one more frame in the locations of its instructions."""

import re

from msgspec import structs

from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.facts.locations import TAG_FILE, instructions_in
from kernelscope.ir.module import Module, blocks
from kernelscope.records.base import Frame
from kernelscope.records.listing import Listing

_IN_COMMENT = re.compile(rf" @\[ (?:\./)?{TAG_FILE}:\d+( @\[ [^\]\n]* \]) \]")


def tag_blocks(module: Module) -> None:
    """Runs in a worker. The mark goes just inside the outermost frame, where no reader of locations looks."""
    builder = llvm.CreateDIBuilder(module.ref)
    file = llvm.DIBuilderCreateFile(builder, TAG_FILE.encode(), len(TAG_FILE), b".", 1)
    tag = 0
    for function in module.functions():
        if program := llvm.GetSubprogram(function):
            scope = llvm.DIBuilderCreateLexicalBlockFile(builder, program, file, 0)
            for block in blocks(function):
                tag += 1
                _tag_block(module, block, tag, scope, program)
    llvm.DisposeDIBuilder(builder)


def _tag_block(module: Module, block: Ref, tag: int, scope: Ref, program: Ref) -> None:
    def location(line: int, column: int, within: Ref, inlined_at: Ref | None) -> Ref:
        made: Ref = llvm.DIBuilderCreateDebugLocation(module.context, line, column, within, inlined_at)
        return made

    def copy(old: Ref, inlined_at: Ref) -> Ref:
        line, column = llvm.DILocationGetLine(old), llvm.DILocationGetColumn(old)
        return location(line, column, llvm.DILocationGetScope(old), inlined_at)

    def inside_tag(old: Ref) -> Ref:
        if old not in tagged:
            outer = llvm.DILocationGetInlinedAt(old)
            if outer and llvm.DILocationGetInlinedAt(outer):
                tagged[old] = copy(old, inside_tag(outer))
            else:
                tagged[old] = copy(old, location(tag, 0, scope, outer or location(0, 0, program, None)))
        return tagged[old]

    tagged: dict[Ref, Ref] = {}
    for instruction in instructions_in(block):
        if old := llvm.InstructionGetDebugLoc(instruction):
            llvm.InstructionSetDebugLoc(instruction, inside_tag(old))


def attach_block_ids(listing: Listing) -> Listing:
    """Move the marks from the frames of a listing's instructions to its facts."""
    split: dict[tuple[Frame, ...], tuple[tuple[Frame, ...], int]] = {}
    for frames in {instruction.frames for instruction in listing.code}:
        tag = next((frame.line for frame in frames if frame.file == TAG_FILE), 0)
        split[frames] = tuple(frame for frame in frames if frame.file != TAG_FILE), tag
    tags = tuple(split[instruction.frames][1] for instruction in listing.code)
    return structs.replace(
        listing,
        code=tuple(structs.replace(each, frames=split[each.frames][0]) for each in listing.code),
        assembly=_IN_COMMENT.sub(r"\1", listing.assembly),
        facts=listing.facts and structs.replace(listing.facts, tags=tags),
    )
