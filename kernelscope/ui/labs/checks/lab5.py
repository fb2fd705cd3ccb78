"""The checks of lab 5, finding a race."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kernelscope.results.simulation import Simulation
from kernelscope.ui.labs import KernelAnswer, require

_GROUP = 256


def task_1() -> None:
    answer = KernelAnswer("reverse", "kernel void reverse(global int *out, global const int *values)", "gfx1100")
    for blocks in _inputs():
        run = answer.run(
            {"values": blocks},
            {"out": blocks[:, ::-1].copy()},
            blocks.size,
            _GROUP,
            hint="Each group must reverse its own block of 256 values.",
            mistakes={"That is a plain copy. It has no race, but the block must still be reversed.": blocks},
        )
        _require_local_memory(run)
    print("Right.")


def task_2() -> None:
    declaration = "kernel void histogram(global int *counts, global const int *values)"
    answer = KernelAnswer("histogram", declaration, "gfx1100")
    for blocks in _inputs():
        counts = np.bincount(blocks.ravel() & 15, minlength=16)
        last = np.bincount(blocks[-1] & 15, minlength=16)
        run = answer.run(
            {"values": blocks, "counts": np.zeros(16, np.int32)},
            {"counts": counts},
            blocks.size,
            _GROUP,
            hint="Each value must be counted once, and each group must add its 16 counts to the totals once.",
            mistakes={"Those are the counts of one group. Each must add to the totals, not replace them.": last},
        )
        updates = sum(x.lanes for x in run.profile.accesses if x.space == "global" and x.direction != "load")
        hint = f"The result is correct, but takes {updates:,} updates of global memory. Count in local memory first."
        require(updates <= 16 * len(blocks), hint)
        _require_local_memory(run)
    print("Right.")


def task_3() -> None:
    answer = KernelAnswer("total", "kernel void total(global int *sums, global const int *values)", "MI300X,gfx1100")
    for blocks in _inputs():
        run = answer.run(
            {"values": blocks},
            {"sums": blocks.sum(axis=1)},
            blocks.size,
            _GROUP,
            hint="Each group must sum its own 256 values. Is a step of the loop missing, or done twice?",
        )
        _require_local_memory(run)
    print("Right.")


def _inputs() -> Iterator[NDArray[np.int32]]:
    """A row for each work-group. In the last, all the values end in one digit."""
    random = np.random.default_rng(2)
    for groups in (4, 1, 9):
        yield random.integers(0, 1 << 22, (groups, _GROUP), np.int32)
    yield random.integers(0, 1 << 18, (4, _GROUP), np.int32) << 4 | 11


def _require_local_memory(run: Simulation) -> None:
    shares = any(x.space == "local" and x.direction != "store" and x.lanes for x in run.profile.accesses)
    require(shares, "The result is correct, but the task is to repair the race. Keep the array in local memory.")
