"""What every way of running a kernel shares: its arguments, and the result of a simulation."""
