"""The options that the magics and the command line share."""
