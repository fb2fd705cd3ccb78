"""From the user's source to optimised LLVM bitcode: the part of a build that all targets share."""
