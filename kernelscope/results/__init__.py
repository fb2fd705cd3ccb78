"""One kernel's result with its figures, and the set of them that an analysis gives."""
