"""Piglit's OpenCL tests, run in the simulator: a check of the compiler and the simulator together."""
