"""What the explorer's script is given: which listings, their files, and the form in which they travel."""
