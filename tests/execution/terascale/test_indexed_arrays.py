import numpy as np
import pytest

import kernelscope

REVERSE = """kernel void f(global int *out, global const int *in, int length) {
    int start = get_global_id(0) * length, copy[N];
    for (int i = 0; i < length; i++) copy[length - 1 - i] = in[start + i];
    for (int i = 0; i < length; i++) out[start + i] = copy[i];
}"""


@pytest.mark.parametrize("length", [4, 5, 16, 50])
def test_an_array_that_only_indices_reach_has_its_registers_counted_or_is_in_scratch(length):
    report = kernelscope.analyze(REVERSE, "Turks", f"-DN={length}")
    rows = np.arange(64 * length, dtype=np.int32).reshape(64, length)
    run = report.simulate("f", "Turks", {"out": np.zeros_like(rows), "in": rows, "length": length}, 64)
    assert (run.outputs["out"].reshape(rows.shape) == rows[:, ::-1]).all()
    assert report.stats.scratch_bytes[0] >= 4 * length or report.stats.vgprs[0] >= 2 + length
