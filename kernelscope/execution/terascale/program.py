"""A listing as the simulator runs it. ``index`` is always a position in ``Listing.code``.

A register is a number: four times the GPR, plus the channel.
"""

from dataclasses import dataclass

from kernelscope.execution.terascale.arithmetic import Words


@dataclass(frozen=True, slots=True)
class AluSource:
    """An operand: a constant, a register, or a named place such as "x" for the last result of that slot."""

    place: int | str | None
    constant: Words | None = None
    relative: bool = False
    absolute: bool = False
    negated: bool = False


@dataclass(frozen=True, slots=True)
class AluOperation:
    """One slot of a bundle. It runs only where the predicate equals ``when``, if that is set."""

    index: int
    opcode: str
    slot: str
    sources: tuple[AluSource, ...]
    destination: int | None = None
    relative: bool = False
    saturates: bool = False
    when: bool | None = None
    sets_mask: bool = False


@dataclass(frozen=True, slots=True)
class BufferRead:
    """``size`` bytes from the address in a register plus ``offset``."""

    index: int
    destinations: tuple[int, ...]
    address: int
    offset: int
    size: int
    buffer: int


@dataclass(frozen=True, slots=True)
class ImageRead:
    """``picks`` has a letter for each channel of GPR ``destination``, and ``swizzle`` for each coordinate."""

    index: int
    opcode: str
    destination: int
    picks: str
    source: int
    swizzle: str
    offsets: tuple[int, ...]
    resource: int
    sampler: int
    coordinate_types: str
    """N for each coordinate that is normalised, else U."""


@dataclass(frozen=True, slots=True)
class Export:
    """A write or an atomic. ``data`` and ``address`` are registers, and ``target`` is 0 for global memory."""

    action: str
    data: tuple[int, ...]
    address: int
    target: int
    returns: bool


@dataclass(frozen=True, slots=True)
class Control:
    """One instruction of the control-flow program, with its clause. ``target`` is an address in that program."""

    index: int
    opcode: str
    target: int = 0
    pops: int = 0
    bundles: tuple[tuple[AluOperation, ...], ...] = ()
    fetches: tuple[BufferRead | ImageRead, ...] = ()
    export: Export | None = None
    length: int = 1
    """The instructions of the listing that it stands for."""
