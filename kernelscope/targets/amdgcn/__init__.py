"""AMD's GCN, CDNA and RDNA, compiled as ROCm compiles them."""
