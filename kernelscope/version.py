"""The release, which saved files and outputs are stamped with."""

__version__ = "0.1.0"
