"""Comparisons, splits and advice, as blocks."""
