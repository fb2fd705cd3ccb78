"""OpenCL C, compiled by clang as the vendors' compilers took it."""
