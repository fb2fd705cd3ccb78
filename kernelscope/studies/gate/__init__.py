"""Whether kernels may pass a CI job: by their findings and faults, and against a baseline."""
