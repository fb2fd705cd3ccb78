"""What a kernel's IR says that its ISA does not: loops, divergence, strides and call sites."""

from typing import Literal

from kernelscope.records.base import Frame, Record

MemorySpace = Literal["global", "constant", "local", "private"]
Pattern = Literal["uniform", "strided", "scaled", "irregular"]

NO_FACTS = (
    "Loops, branches and memory accesses could not be read from the IR, so findings about them are missing, "
    "and nothing is known of divergence."
)
"""Begins the note of a listing that was compiled here and has no facts. The cause follows it."""


class Node(Record, frozen=True, array_like=True):
    """One step in computing a branch condition or an address. ``inputs`` index ``Facts.nodes``.

    ``op`` is LLVM's name for the operation, or one of these: ``constant``; ``argument``, with its name;
    ``data``, for what cannot be known before the kernel runs; a query such as ``local_id``, with its dimension.
    """

    op: str
    bits: int
    inputs: tuple[int, ...] = ()
    value: int | float | str | None = None
    real: bool = False
    """Whether the result is a floating-point number."""
    on_data: bool = False
    """Whether it depends on the contents of memory."""
    varies: bool = False
    """Whether it depends on which work-item or group computes it."""
    sources: tuple[int, ...] = ()
    """For a ``phi``: the block that each input comes from."""


class IrBlock(Record, frozen=True):
    """A basic block, with all calls inlined. Blocks are in reverse post-order, so the entry is first."""

    successors: tuple[int, ...] = ()
    condition: int | None = None
    """The node that is true when the first successor is taken."""
    nodes: tuple[int, ...] = ()
    dominator: int | None = None
    loop: int | None = None
    """The innermost loop around it."""
    tags: tuple[int, ...] = ()
    """The values in ``Facts.tags`` of instructions that run as often as this block."""
    anchors: tuple[tuple[Frame, int], ...] = ()
    """Unused. Reports of format 1 may have it, and must open whole."""


class Located(Record, frozen=True):
    """A fact about a place in the source. ``block`` indexes ``Facts.blocks``."""

    block: int
    frames: tuple[Frame, ...] = ()
    builtin: bool = False
    """Whether it lies inside a builtin such as ``cos``, and not in what the user wrote."""

    @property
    def line(self) -> int | None:
        """The innermost line of the analysed source."""
        return next((frame.line for frame in self.frames if frame.file is None), None)


class LoopFact(Located, frozen=True):
    """A loop as compiled. ``block`` is its header, and ``parent`` indexes ``Facts.loops``."""

    parent: int | None = None
    trips: int | None = None
    """The trips of the compiled loop, where they are constant."""
    expression: str | None = None
    """The same, where they follow from scalar arguments and launch sizes."""
    unrolled: int = 1
    """How many trips of the source's loop make one of this."""
    remainder: bool = False
    """Whether it runs the trips that an unrolled copy of the same loop leaves over."""
    irreducible: bool = False
    stays_rolled: bool = False
    """Whether a back end is forbidden to unroll it."""


class Branch(Located, frozen=True):
    """A conditional branch. It is divergent if work-items of one wavefront may go different ways."""

    divergent: bool = False
    on_data: bool = False
    exits_loop: bool = False


class Access(Located, frozen=True):
    """A load, store or atomic. ``address`` is the node that gives its offset in ``buffer``.

    ``pattern`` says how the address changes from one work-item to the next in dimension 0: not at all, by
    ``stride`` bytes, by a multiple of an argument or a launch size, or in some other way.
    """

    space: MemorySpace = "global"
    store: bool = False
    atomic: bool = False
    bytes: int = 4
    buffer: str | None = None
    address: int = 0
    pattern: Pattern = "irregular"
    stride: int | None = None
    volatile: bool = False
    behind_integer: str | None = None
    """Where ``buffer`` is None as the address was computed as an integer: the one buffer that it comes from."""


class Division(Located, frozen=True):
    """An integer division or remainder of the user's, by something other than a constant."""

    bits: int = 32
    is_remainder: bool = False
    arguments: tuple[str, ...] = ()
    """The kernel's arguments that the divisor is computed from, if there is nothing else in it but constants."""
    count: int = 1
    """How many its block has, by unrolling or in a vector."""


class DoubleUse(Located, frozen=True):
    """An operation on doubles.

    ``role`` is "arithmetic", "conversion", "data" for a double in memory or among the kernel's arguments, or
    "variable" for one that a loop carries from trip to trip.
    """

    role: str = "arithmetic"
    literal: float | None = None
    """A constant operand."""
    is_unnamed: bool = False
    """Whether it stands in an included file that never mentions the type."""
    count: int = 1
    """How many its block has."""


class Barrier(Located, frozen=True):
    """A work-group barrier. It is divergent if some work-items of a group may not reach it."""

    divergent: bool = False


class Call(Record, frozen=True):
    """A call in the source, whether or not it was inlined."""

    place: Frame
    name: str
    builtin: bool
    on_floats: bool = False
    """Whether it is the form of a builtin for ``float`` or vectors of it."""


class Copies(Record, frozen=True, array_like=True):
    """How many copies unrolling made of the operation at one place, through one chain of inlined calls."""

    frames: tuple[Frame, ...]
    count: int | None
    """By all the loops around it together; None where that is unknown."""
    builtin: bool
    """Whether the count may include what a builtin repeats within itself."""


class Variable(Record, frozen=True):
    """A private variable that the optimiser left in memory. A back end may yet put it in registers."""

    name: str
    """As in the IR, where a name that is taken gets a number."""
    bytes: int
    kind: str = "array"
    """Else "struct" or "variable"."""
    declared: tuple[Frame, ...] = ()
    """Where its declaration begins. Unoptimised code does not say."""
    uses: tuple[tuple[Frame, ...], ...] = ()
    """The places that read or write it."""
    is_part: bool = False
    """Whether it is one of the pieces into which the optimiser split a variable."""


class Facts(Record, frozen=True):
    """The facts of one kernel."""

    blocks: tuple[IrBlock, ...]
    nodes: tuple[Node, ...] = ()
    loops: tuple[LoopFact, ...] = ()
    branches: tuple[Branch, ...] = ()
    accesses: tuple[Access, ...] = ()
    barriers: tuple[Barrier, ...] = ()
    calls: tuple[Call, ...] = ()
    copies: tuple[Copies, ...] = ()
    tags: tuple[int, ...] = ()
    """For each instruction of the listing, the tag of the block that it came from; 0 where that is unknown."""
    variables: tuple[Variable, ...] | None = None
    """None in a report that was saved without them."""
    divisions: tuple[Division, ...] = ()
    doubles: tuple[DoubleUse, ...] = ()

    @property
    def irreducible(self) -> bool:
        return any(loop.irreducible for loop in self.loops)

    def callee(self, frame: Frame) -> Call | None:
        """What is called at a place. A macro can put several calls in one place; this is the first."""
        return next((call for call in self.calls if call.place == frame), None)

    def dominates(self, first: int, second: int | None) -> bool:
        """Whether every path to the second block goes through the first."""
        while second is not None and second > first:
            second = self.blocks[second].dominator
        return second == first

    def loops_around(self, block: int) -> list[int]:
        """The loops that hold a block, the innermost first."""
        found, loop = [], self.blocks[block].loop
        while loop is not None:
            found.append(loop)
            loop = self.loops[loop].parent
        return found
