"""The parts of the page, one to a module. ``page.Panel`` is what they have in common."""
