"""Scratch memory, which LLVM's R600 back end lacks: for private arrays in the IR, for spills in machine IR."""
