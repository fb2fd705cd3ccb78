"""Extract the facts of a kernel from its IR, and attach its blocks' ids to its ISA.

``extraction.extract`` reads the bitcode that a target is about to compile, and marks each block in the debug
locations, which LLVM carries through to single instructions. ``block_ids.attach_block_ids`` takes the marks out again.
"""
