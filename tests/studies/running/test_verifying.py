import numpy as np
import pytest

import kernelscope
from kernelscope.studies.running import sampling
from kernelscope.studies.running.verifying import Verifier

SOURCE = """kernel void f(global const float *in, global float *out) {
    for (int i = 0; i < W; i++) {
        int at = get_global_id(0) * W + i;
        if (BUG == 1 && at % 2) continue;
        out[at + (BUG == 2)] = BUG == 3 && in[at] < 0.5f ? 0 : in[at] * (BUG == 4 ? 3.000001f : 3) + (at ? 0 : 1e9f);
    }
}"""
SIZE = 1 << 14
DATA = np.random.default_rng(0).random(SIZE, np.float32)
EXPECTED = DATA * np.float32(3) + np.float32(1e9) * (np.arange(SIZE) == 0)


def row(width, bug=0):
    launch = kernelscope.Launch(f"{SIZE} / (64 * W) * 64", 64)
    return kernelscope.analyze(SOURCE, "Turks", sweep={"W": [width], "BUG": [bug]}, launch=launch).rows[0]


@pytest.fixture(params=["whole", "sampled"])
def budget(request, monkeypatch):
    if request.param == "sampled":
        monkeypatch.setattr(sampling, "_WHOLE", 1000)
        monkeypatch.setattr(sampling, "_SAMPLE", 1000)


@pytest.mark.parametrize("reference", [None, EXPECTED])
def test_other_tilings_are_told_right_from_wrong(budget, reference):
    verifier = Verifier(row(1), {"in": DATA}, reference)
    others = {"wider": row(4), "short": row(7), "halved": row(4, 1), "past": row(4, 2), "zeros": row(4, 3)}
    found = {name: verifier.verify(each, 1e-4).checked for name, each in (others | {"rounded": row(4, 4)}).items()}
    wrong = dict.fromkeys(("short", "halved", "zeros"), "differs")
    assert found == {"wider": "same", "past": "faulty", "rounded": "close"} | wrong


def test_a_kernel_that_changes_nothing_proves_nothing():
    source = "kernel void f(global float *x) { if (x[get_global_id(0)] < 0) x[get_global_id(0)] = K; }"
    first, second = kernelscope.analyze(source, "Turks", sweep={"K": [1, 2]}).rows
    assert Verifier(first).verify(second).checked == "not run"
    assert Verifier(first, {"x": -DATA}).verify(second).checked == "differs"


def test_a_reference_needs_its_inputs_and_its_size():
    with pytest.raises(kernelscope.ArgumentError, match="Add 'in'"):
        Verifier(row(1), None, EXPECTED)
    with pytest.raises(kernelscope.ArgumentError, match="has 5 numbers"):
        Verifier(first := row(1), {"in": DATA, "out": DATA * 0}, EXPECTED[:5]).verify(first)
