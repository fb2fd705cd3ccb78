"""Time the variants of a report on a real device, and check their outputs."""
