"""Translate Brook+ kernels to OpenCL C, line for line."""

from kernelscope.languages.brook.translation import NOTE, translate, translate_source

__all__ = ["NOTE", "translate", "translate_source"]
