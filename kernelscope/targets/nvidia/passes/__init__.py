"""Rewrites of IR that make clang's PTX do what the driver's does. They run in a worker."""
