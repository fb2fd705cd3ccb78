"""AMD TeraScale, Radeon HD 2000 to 6000, through the R600 back end of LLVM."""
