import pytest

import kernelscope
from kernelscope import Launch

PLAIN = "kernel void f(global float *x, local float *t) { t[0] = x[1]; x[get_global_id(0)] = t[get_local_id(0)]; }"
REQUIRED = "__attribute__((reqd_work_group_size(16, 8, 1))) " + PLAIN
BARRIER = PLAIN.replace("x[1];", "x[1]; barrier(CLK_LOCAL_MEM_FENCE);")


def faults(source, device, launch):
    findings = kernelscope.analyze(source, device, launch=launch).findings
    return list(findings.query("code == 'invalid-launch'").message)


@pytest.mark.parametrize(
    ("source", "device", "launch", "words"),
    [
        (PLAIN, "Turks", Launch(1000, 64), "Round it up to 1024"),
        (PLAIN, "Turks", Launch((64, 64), 64), "different numbers of dimensions"),
        (PLAIN, "Turks", Launch(1024, 512), "more than the 256"),
        (REQUIRED, "Turks", Launch((64, 64), (8, 16)), "reqd_work_group_size(16, 8, 1)"),
        (REQUIRED, "Turks", Launch((64, 60)), "Round it up to 64 x 64"),
        (BARRIER, "FireStream 9270", Launch(1024, 256), "work-groups to 64"),
    ],
)
def test_a_launch_that_would_fail_is_explained(source, device, launch, words):
    (message,) = faults(source, device, launch)
    assert "CL_INVALID_WORK_GROUP_SIZE" in message
    assert words in message


def test_too_much_local_memory_is_another_error():
    (message,) = faults(PLAIN, "Turks", Launch(1024, 64, {"t": 40_000}))
    assert "CL_OUT_OF_RESOURCES" in message
    assert "40,000 bytes" in message


@pytest.mark.parametrize(
    ("source", "device", "launch"),
    [
        (PLAIN, "Turks", Launch(1024, 64)),
        (PLAIN, "Turks", Launch(1001)),
        (REQUIRED, "Turks", Launch((64, 64), (16, 8))),
        (BARRIER, "FireStream 9270", Launch(1024, 64)),
    ],
)
def test_a_good_launch_passes(source, device, launch):
    assert faults(source, device, launch) == []
