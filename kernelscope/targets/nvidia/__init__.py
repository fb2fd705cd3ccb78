"""NVIDIA: clang to PTX, then NVIDIA's own assembler and disassembler."""
