"""Shrink a source, on this machine, while a failure or another condition remains."""
