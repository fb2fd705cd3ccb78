"""Builds: the pipeline from a source to its listings, the cache, and setup."""
