"""Run kernels on a real OpenCL device, in a process of their own."""
