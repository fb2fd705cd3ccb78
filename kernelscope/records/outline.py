"""Where a source has its kernels, loops and private arrays. All numbers are offsets into its OpenCL text."""

from kernelscope.records.base import Record


class KernelDefinition(Record, frozen=True):
    """``start`` is at the keyword, ``body`` spans the braces, and ``required_size`` is at that attribute's name."""

    name: str
    start: int
    body: tuple[int, int]
    required_size: int | None = None


class LoopStatement(Record, frozen=True):
    """It reaches from ``start`` to ``stop``, and what it repeats begins at ``body``."""

    start: int
    body: int
    stop: int


class PrivateArray(Record, frozen=True):
    """``start`` is at its name in its declaration, which is one of the ``uses``."""

    name: str
    start: int
    uses: tuple[int, ...]


class Outline(Record, frozen=True):
    """Each list is in the order of the text. What lies in other files is left out."""

    kernels: tuple[KernelDefinition, ...] = ()
    loops: tuple[LoopStatement, ...] = ()
    arrays: tuple[PrivateArray, ...] = ()

    def kernel(self, name: str) -> KernelDefinition | None:
        return next((kernel for kernel in self.kernels if kernel.name == name), None)
