"""Notice local memory that two wavefronts use with no barrier between them.

The simulator runs wavefronts in step, which would make a kernel that lacks a barrier look right.
"""

import numpy as np

from kernelscope.execution.terascale.arithmetic import Words

_WAVES = 256  # more than a work-group has


class RaceWatch:
    """For each byte of one region, which wavefront last read it and last wrote it, and after how many barriers."""

    def __init__(self, size: int) -> None:
        self._last = {verb: np.zeros(size, np.int32) for verb in ("reads", "writes")}

    def clashes(self, verb: str, starts: Words, waves: Words, barriers: int) -> bool:
        """Record an access. Two writes do not count, since setting one flag from many work-items is common."""
        epoch = (barriers + 1) * _WAVES
        stamps = epoch + waves % _WAVES
        others = self._last["writes" if verb == "reads" else "reads"][starts]
        self._last[verb][starts] = stamps
        return bool(((others >= epoch) & (others != stamps)).any())
