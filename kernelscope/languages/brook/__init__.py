"""Translate Brook+ kernels to OpenCL C, line for line."""
