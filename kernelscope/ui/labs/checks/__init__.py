"""A module for each lab, with a function for each task. They are here so that no check cell gives an answer away."""
