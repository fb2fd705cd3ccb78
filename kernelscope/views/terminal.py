"""Blocks and listings in a terminal."""

from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from kernelscope.records.listing import Listing
from kernelscope.records.text import inert
from kernelscope.views.document.blocks import Block
from kernelscope.views.document.text import as_text
from kernelscope.views.isa import COLOURS, gutters, jump_note, scratch_label
from kernelscope.views.profile.heat import Heat

_MAX_INSTRUCTIONS = 300


def print_blocks(blocks: Sequence[Block], *, stderr: bool = False) -> None:
    console = console_of(stderr=stderr)
    if text := as_text(blocks, console.width if console.is_terminal else None):
        console.print(_inert(text), end="\n\n")


def print_whole_listing(title: str, listing: Listing, heat: Heat | None = None) -> None:
    console = console_of()
    console.print(Text(inert(f"; {title}"), "bold"))
    if heat:
        console.print(Text(f"; Runs by a wavefront, and the share of active lanes. {heat.origin}", "dim"))
    _print_listing(console, listing, heat=heat)


def _inert(text: Text) -> Text:
    """A saved report or an imported listing may hold a terminal's escape sequences."""
    text.plain = inert(text.plain)
    return text


def console_of(*, stderr: bool = False) -> Console:
    return Console(stderr=stderr, force_jupyter=False, soft_wrap=True, highlight=False)


def print_listing(listing: Listing) -> None:
    """The start of a listing that is a cell's value."""
    console = console_of()
    console.print(Text(f"; {inert(listing.signature.name)}: {len(listing.code):,} instructions", "bold"))
    _print_listing(console, listing, _MAX_INSTRUCTIONS)
    if (more := len(listing.code) - _MAX_INSTRUCTIONS) > 0:
        console.print(Text(f"… and {more:,} more. `.instructions` has them all.", "dim"))


def _print_listing(console: Console, listing: Listing, limit: int | None = None, heat: Heat | None = None) -> None:
    for index, (instruction, gutter) in enumerate(zip(listing.code[:limit], gutters(listing.code), strict=False)):
        line = Text.assemble(heat.gauges(index) if heat else "", (gutter, "dim"), f"{instruction.text:<64}")
        line.highlight_words([instruction.opcode], COLOURS[instruction.kind])
        line.append(jump_note(instruction), "dim")
        if instruction.line:
            line.append(f" ; line {instruction.line}", "dim")
        if label := scratch_label(instruction):
            line.append(f" <-- {label}", "bold dark_orange")
        line.rstrip()
        console.print(_inert(line))
    console.print()
