"""Each language turns source into bitcode for a target's description of itself. There is no code for each pair."""
