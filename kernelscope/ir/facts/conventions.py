"""How one back end spells in IR what every GPU has. Each target supplies its own."""

from dataclasses import dataclass

from kernelscope.records.facts import MemorySpace


@dataclass(frozen=True)
class IrConventions:
    queries: dict[tuple[str, int | None], tuple[str, int]]
    """The id or size, and its dimension, that an intrinsic gives, or a load at an offset from what it gives."""
    barriers: tuple[str, ...]
    """Patterns for the intrinsics at which a work-item arrives at a barrier."""
    spaces: dict[int, MemorySpace]
    """By number. Any other is global."""
