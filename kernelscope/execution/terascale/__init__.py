"""A simulator for the TeraScale ISA, which executes the listing that the user sees."""

from kernelscope.execution.terascale.launcher import simulate

__all__ = ["simulate"]
