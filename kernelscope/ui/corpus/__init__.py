"""Real kernels from Debian's packages, and how many of them build."""
