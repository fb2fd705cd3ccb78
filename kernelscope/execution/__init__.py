"""Running kernels: in the TeraScale simulator, or on a real device."""
