"""What is worked out from results: comparisons, findings, fixes, measurements and reductions."""
