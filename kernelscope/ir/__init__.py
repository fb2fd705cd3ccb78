"""LLVM IR as objects, through the C API of the toolchain's own libLLVM.

LLVM aborts the process when it is misused, so this code runs only in workers: see
:func:`kernelscope.ir.worker.in_worker`.
"""
