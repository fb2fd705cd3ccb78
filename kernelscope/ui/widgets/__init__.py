"""A cell's run in a notebook, with its progress and its controls."""
