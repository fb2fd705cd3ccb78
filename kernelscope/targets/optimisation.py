"""The optimisation level that a build asks for."""

from kernelscope.records.options import Options


def optimisation_level(options: Options) -> str:
    """What follows ``-O``: a digit, "s" or "z"."""
    if "-cl-opt-disable" in options.flags:
        return "0"
    return next((flag[2:] for flag in reversed(options.flags) if flag.startswith("-O")), "3")
