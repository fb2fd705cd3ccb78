"""Translate Brook+ kernels to OpenCL C, line for line."""

from kernelscope.importers.brook.translation import NOTE, translate

__all__ = ["NOTE", "translate"]
