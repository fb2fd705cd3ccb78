"""Run kernels on a real OpenCL device, in a child process, and time and check them."""
