"""Run kernels: in a simulator, or on a real device."""
