"""C text, whichever language it is: tokens, edits, includes and diagnostics."""
