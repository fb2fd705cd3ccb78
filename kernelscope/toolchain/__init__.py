"""Find, install and run the compilers, and cache what they produce."""
