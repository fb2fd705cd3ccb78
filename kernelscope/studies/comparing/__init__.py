"""Hold builds against each other: changes, ISA diffs, growth, splits and cliffs."""
