"""Search a space of configurations for the fastest one that is right, on each card."""
