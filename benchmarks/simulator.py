"""The simulator's speed, as a ratio to NumPy computing the same result in the same run."""

import functools
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

import kernelscope

TRIG = Path(__file__).parent.parent / "tests" / "cases" / "trig.cl"
ITEMS = 1 << 16
INPUT = np.random.default_rng(0).uniform(-100, 100, 1 << 20).astype(np.float32)


def bare() -> np.ndarray:
    return np.cos(INPUT[:ITEMS])


def buried() -> np.ndarray:
    x, total, ids = bare(), np.zeros(ITEMS, np.float32), np.arange(ITEMS)
    for trip in range(256):
        total += x * INPUT[(ids + trip * 4096) & 0xFFFFF]
        x = x * np.float32(0.99) + np.float32(0.01)
    return total


def cpu_seconds(work: Callable[[], object]) -> float:
    """The best of three runs."""
    times = []
    for _ in range(3):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    report = kernelscope.analyze(TRIG, "Turks")
    args = {"out": np.zeros(ITEMS, np.float32), "in": INPUT}
    for baseline in (bare, buried):
        simulate = functools.partial(report.simulate, baseline.__name__, "Turks", args, ITEMS)
        np.testing.assert_allclose(simulate().outputs["out"], baseline(), atol=0.01)
        ours, theirs = cpu_seconds(simulate), cpu_seconds(baseline)
        print(f"{baseline.__name__}: {ITEMS:,} work-items in {ours:.2f} s, {ours / theirs:.0f} times NumPy's time")


if __name__ == "__main__":
    main()
