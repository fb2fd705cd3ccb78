"""Speed and scale, each as a ratio to a baseline that is measured in the same run.

python benchmarks/speed.py            the four speed targets, in about two minutes
python benchmarks/speed.py --scale    also a sweep of 2,000 builds, and growth with a kernel's size
"""

import argparse
import contextlib
import json
import math
import os
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import psutil
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from kernelscope.devices import find_device
from kernelscope.languages.program import link_builtins
from kernelscope.targets.architecture import find_llvm
from kernelscope.targets.libclc import find_libclc
from kernelscope.targets.terascale.chips import libclc_name

CASES = Path(__file__).parent.parent / "tests" / "cases"
CHIPS = ("turks", "cypress")
SHELL: Any = InteractiveShell.instance()
# With N in both kernels, each value gives other code, so that nothing remembered of one build serves the next.
POWER = (CASES / "power.cl").read_text().replace("in[id + 1]", "in[id + N]")
STRAIGHT_LINE = """kernel void chain(global float *x) {
    float s = x[get_global_id(0)];
    #pragma unroll
    for (int i = 0; i < STEPS; i++) s = s * s + x[i];
    x[get_global_id(0)] = s;
}"""


def seconds(work: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def bare(offsets: Sequence[int]) -> None:
    """The builds of POWER with clang alone, one after another."""
    clang, libclc = find_llvm().clang, find_libclc()
    for chip in CHIPS:
        flags = [f"-mcpu={chip}", *link_builtins(libclc.library(libclc_name(find_device(chip))))]
        for offset in offsets:
            command = ["-x", "cl", "-target", "r600--", "-O3", "-gline-tables-only", "-S", *flags, f"-DN={offset}"]
            subprocess.run([clang, *command, "-", "-o", "-"], input=POWER.encode(), check=True, capture_output=True)


def cell(source: str, line: str = "", devices: Sequence[str] = CHIPS) -> int:
    """Run the magic to its finished output, controls included. Returns the bytes of that output."""
    with capture_output() as captured:
        SHELL.run_cell_magic("clkernel", f"--devices {','.join(devices)} --name report {line}", source)
    assert SHELL.user_ns.pop("report").ok
    return sum(len(json.dumps(output.data)) for output in captured.outputs[-3:])


@contextlib.contextmanager
def empty_cache() -> Iterator[None]:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["KERNELSCOPE_CACHE_DIR"] = folder
        yield


def in_fresh_ipython(statement: str) -> float:
    program = f"""import time; from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(); start = time.perf_counter(); {statement}; print(time.perf_counter() - start)"""
    return float(subprocess.run([sys.executable, "-c", program], check=True, capture_output=True).stdout)


def show(title: str, pairs: Sequence[tuple[float, float]], target: float, unit: str = "s") -> bool:
    """Print the median of some pairs of a measurement and its baseline. Returns whether the target is met."""
    ratio = statistics.median(ours / baseline for ours, baseline in pairs)
    ours, baseline = (statistics.median(side) for side in zip(*pairs, strict=True))
    verdict = "met" if ratio <= target else "MISSED"
    print(
        f"{title:38} {ours:8.3f} / {baseline:8.3f} {unit:2} = {ratio:5.2f}   at most {target:<4} {verdict}", flush=True
    )
    return ratio <= target


def speed(repeats: int) -> list[bool]:
    assert "id + N" in POWER
    with empty_cache():
        cell((CASES / "trig.cl").read_text())  # warm Python and the workers
    first, again, sweep, load = [], [], [], []
    for offset in range(1, repeats + 1):
        with empty_cache():
            baseline = seconds(bare, [offset])
            first.append((seconds(cell, POWER, f"-DN={offset}"), baseline))
            again.append((seconds(cell, POWER, f"-DN={offset}"), baseline))
        loading = in_fresh_ipython("shell.run_line_magic('load_ext', 'kernelscope')")
        load.append((loading, in_fresh_ipython("import pandas, plotly")))
    for start in range(100, 100 + 64 * math.ceil(repeats / 2), 64):
        with empty_cache():  # half the baseline on either side, since a shared machine's speed drifts
            before = seconds(bare, range(start, start + 32))
            ours = seconds(cell, POWER, f"--sweep N={start}..{start + 63}")
            sweep.append((ours, before + seconds(bare, range(start + 32, start + 64))))
    return [
        show("power.cl on two devices, empty cache", first, 1.0),
        show("the same cell again", again, 0.15),
        show("64 variants on two devices", sweep, 0.6),
        show("%load_ext, to pandas and plotly", load, 0.3),
    ]


def peak_megabytes(work: Callable[[], object]) -> float:
    """The most that this process and its children hold at once. Where the system can say, shared pages count once."""
    peak, done, process = 0, threading.Event(), psutil.Process()

    def sample() -> None:
        nonlocal peak
        while not done.wait(0.2):
            with contextlib.suppress(psutil.Error):
                sizes = [each.memory_full_info() for each in (process, *process.children(recursive=True))]
                peak = max(peak, sum(getattr(size, "pss", size.rss) for size in sizes))

    sampler = threading.Thread(target=sample)
    sampler.start()
    try:
        work()
    finally:
        done.set()
        sampler.join()
    return peak / 1e6


def scale() -> list[bool]:
    sizes = []
    with empty_cache():
        memory = peak_megabytes(lambda: sizes.append(cell(POWER, "--sweep N=1..1000") / 1e6))
        usual, large = (seconds(cell, STRAIGHT_LINE, f"-DSTEPS={n}", ["turks"]) for n in (200, 2000))
    return [
        show("2,000 builds: memory, to the limit", [(memory, 1000)], 1.0, "MB"),
        show("2,000 builds: output, to the limit", [(sizes[0], 2)], 1.0, "MB"),
        show("a kernel ten times the size", [(large, usual)], 12),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scale", action="store_true")
    parser.add_argument("--repeats", type=int, default=9)
    arguments = parser.parse_args()
    SHELL.run_line_magic("load_ext", "kernelscope")
    met = speed(arguments.repeats) + (scale() if arguments.scale else [])
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
