"""Frozen data that the rest passes around, and reading it from files."""
