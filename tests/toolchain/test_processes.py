import os
import sys
import threading
import time

import psutil
import pytest

from kernelscope import analyze
from kernelscope.errors import BuildError, CancelledError
from kernelscope.ir.worker import in_worker
from kernelscope.targets.architecture import find_llvm
from kernelscope.toolchain.runner import Runner

KERNEL = "kernel void f(global int *x) { x[0] = 1; }\n"
# The preprocessor has 2^40 tokens to expand.
ENDLESS = "#define A0\n" + "".join(f"#define A{i + 1} A{i} A{i}\n" for i in range(40)) + "A40\n"


def compilers():
    return [child for child in psutil.Process().children(recursive=True) if "clang" in child.name()]


def test_a_crash_on_one_device_leaves_the_other():
    stats = analyze(f"#ifdef __turks__\n#pragma clang __debug crash\n#endif\n{KERNEL}", "Turks,Cypress").stats
    assert list(zip(stats.kernel, stats.status, strict=True)) == [("f", "crashed"), ("f", "ok")]
    assert "clang" in stats.message[0]
    assert list(stats.vgprs.isna()) == [True, False]


def test_a_hang_on_one_device_leaves_the_other():
    stats = analyze(f"#ifdef __turks__\n{ENDLESS}#endif\n{KERNEL}", "Turks,Cypress", timeout=4).stats
    assert list(stats.status) == ["timeout", "ok"]
    assert not compilers()


def test_a_kernel_that_fails_leaves_its_neighbours():
    stats = analyze(f"int absent(int);\nkernel void g(global int *x) {{ x[0] = absent(1); }}\n{KERNEL}", "Turks").stats
    assert list(stats.status == "ok") == [False, True]
    assert "absent" in stats.message[0]


def test_an_interrupt_stops_the_compilers():
    def interrupt(done, total):
        while not compilers():
            time.sleep(0.01)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        analyze(ENDLESS + KERNEL, "Turks,Cypress,Cayman", progress=interrupt)
    assert not compilers()


def test_a_child_that_takes_too_much_memory_is_stopped(tmp_path):
    hog = [sys.executable, "-c", "import time; x = b'x' * (200 << 20); time.sleep(60)"]
    with pytest.raises(BuildError, match="100 MiB"):
        Runner(memory_bytes=100 << 20).run(hog, tmp_path)


def test_a_worker_that_dies_is_replaced():
    with pytest.raises(BuildError, match="crashed"):
        in_worker(find_llvm(), "terascale", Runner(), os.abort)
    assert in_worker(find_llvm(), "terascale", Runner(), os.getpid) != os.getpid()


def test_a_worker_is_used_again():
    assert len({in_worker(find_llvm(), "terascale", Runner(), os.getpid) for _ in range(3)}) == 1


def test_a_worker_that_has_grown_is_retired():
    pid = in_worker(find_llvm(), "terascale", Runner(), os.getpid)
    in_worker(find_llvm(), "terascale", Runner(), exec, "import sys; sys.leak = b'x' * (300 << 20)")
    assert not psutil.pid_exists(pid)


def test_a_worker_that_hangs_can_be_cancelled():
    runner = Runner()
    threading.Timer(0.2, runner.cancelled.set).start()
    with pytest.raises(CancelledError):
        in_worker(find_llvm(), "terascale", runner, time.sleep, 600)
