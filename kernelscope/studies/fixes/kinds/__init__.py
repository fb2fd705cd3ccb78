"""The kinds of fix. Each is a function of an ``Editor`` and of the findings that it answers."""
