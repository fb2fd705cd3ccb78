import numpy as np
import pytest
from samples import CASES

import kernelscope

DIVERGENT = """kernel void k(global int *out, global const int *in) {
    int i = get_global_id(0), sum = 0;
    #pragma unroll 1
    for (int j = 0; j <= (i & 3); j++)
        sum += in[j];
    if (i < 80)
        out[i] = sum;
}"""


@pytest.fixture(scope="module")
def divergent(run):
    return run(DIVERGENT, {"out": np.zeros(256, np.int32), "in": np.ones(4, np.int32)}, 256)


@pytest.mark.parametrize("device", ["Turks", "Cayman"])
def test_straight_code_executes_its_static_counts(device):
    report = kernelscope.analyze(CASES / "trig.cl", device, "-DCOS=native_cos", kernels="bare")
    x = np.linspace(-3, 3, 64, dtype=np.float32)
    simulation = report.simulate("bare", device, {"out": x, "in": x.copy()}, 64)
    assert [simulation.counts[name] for name in ("alu", "fetch", "write")] == [report.stats.alu[0], 1, 1]
    np.testing.assert_allclose(simulation.outputs["out"], np.cos(x), atol=1e-5)


def test_counts_are_means_for_a_work_item(divergent):
    assert divergent.counts["fetch"] == 2.5
    assert divergent.counts["write"] == 80 / 256
    assert divergent.counts["scratch"] == 0


def test_loops_have_their_real_trips(divergent):
    (loop,) = divergent.loops.itertuples()
    assert (loop.line, loop.entries, loop.trips, loop.max_trips, loop.wave_trips) == (4, 1, 2.5, 4, 4)


def test_branches_have_their_active_lanes(divergent):
    branch = divergent.branches.set_index("line").loc[6]
    assert (branch.active_lanes, branch.taken, branch.divergent) == (64, 80 / 256, 1 / 4)


def test_lines_add_up_to_the_counts(divergent):
    lines = divergent.lines.set_index("line")
    assert lines.alu.sum() == pytest.approx(divergent.counts["alu"])
    assert (lines.fetch[5], lines.active[5]) == (2.5, 2.5 / 4)
    assert len(divergent.instructions) == len(divergent.listing.code)


def test_a_large_launch_is_sampled_and_says_so(run):
    source = "kernel void k(global int *n) { atomic_inc(n); }"
    large = run(source, {"n": [0]}, (8192, 8192))
    assert large.sampled
    assert large.outputs["n"][0] == large.work_items < 1 << 20
    assert "sample of 256 of the 262,144 work-groups" in repr(large)
    assert run(source, {"n": [0]}, 4096, 64, groups=3).outputs["n"][0] == 3 * 64
    whole = run(source, {"n": [0]}, 1 << 16)
    assert (whole.sampled, whole.notes, whole.outputs["n"][0]) == (False, (), 1 << 16)
