import numpy as np
import pytest

import kernelscope
from kernelscope import ArgumentError, Launch, analyze

SOURCE = """kernel void one(global float *x, int n) {
    for (int i = 0; i < n * A; i++) x[get_global_id(0)] = x[get_global_id(0)] * 0.5f + B;
}
kernel void four(global float4 *x, int n) {
    for (int i = 0; i < n * A; i++) x[get_global_id(0)] = x[get_global_id(0)] * 0.5f + B;
}"""
LAUNCHES = {"one": Launch(1024, 64, {"n": 8}), "four": Launch("512 / 2", 32, {"n": 8})}
POINTS = [{"A": 2, "B": 1}, {"B": 2, "A": 1}, {"A": 9, "B": 9}, {"A": 2, "B": 1}]


@pytest.fixture(scope="module")
def report():
    return analyze(SOURCE, "Turks", sweep=POINTS, restrict="A * B < 4", launch=LAUNCHES)


def test_each_kernel_has_its_own_launch_at_each_listed_point(report):
    assert report.stats.variant.tolist() == ["A=2, B=1", "A=1, B=2"] * 2
    assert report.stats.work_group_size.tolist() == [64, 64, 32, 32]
    for name, launch in LAUNCHES.items():
        alone = analyze(SOURCE, "Turks", sweep=POINTS[:2], launch=launch)
        assert report.estimate(name, "Turks").seconds == alone.estimate(name, "Turks").seconds


def test_they_survive_saving(report, tmp_path):
    report.save(tmp_path / "r.ks")
    loaded = kernelscope.load(tmp_path / "r.ks")
    assert loaded.launch == LAUNCHES
    assert loaded.stats.equals(report.stats)


def test_comparisons_and_splits_use_them(report):
    one, four = (report.row(name, "Turks").figures["est_seconds"] for name in LAUNCHES)
    assert report.compare(across="kernel").changes.speedup[0] == pytest.approx(one / four)
    calls = report.split("one", {"four": {}}).groups[0]
    assert [each.calls[0].estimate.scenario.grid.items for each in (calls.whole, calls.parts)] == [1024, 256]


@pytest.mark.slow
def test_runs_use_them(report):
    args = {"x": np.ones(1024, np.float32), "n": 8}
    assert [row.outcome.profile.work_items for row in report.profile(args).rows] == [1024, 1024, 256, 256]
    measured = report.measure({name: name for name in LAUNCHES}, args, repeats=1)
    assert (measured.outputs(kernel="one")["x"] == measured.outputs(kernel="four")["x"]).all()
    assert (measured.outputs(kernel="four")["x"] != 1).all()


def test_a_restriction_may_name_the_device_or_a_figure():
    source = "kernel void f(global int *x) { int a[N]; for (int i = 0; i < N; i++) a[i] = x[i]; x[0] = a[x[1]]; }"
    restrict = ["scratch_bytes == 0", "device == 'Turks' or N == 1"]
    stats = analyze(source, "Turks,Cypress", sweep={"N": [1, 2, 600]}, restrict=restrict).stats
    assert list(zip(stats.device, stats.N, strict=True)) == [("Turks", 1), ("Turks", 2), ("Cypress", 1)]


def test_bisection_keeps_to_the_restriction():
    sweep = {"A": range(1, 40), "B": 1}
    stats = analyze(SOURCE, "Turks", sweep=sweep, restrict="A % 8 == 1", launch=LAUNCHES, bisect=True).stats
    assert set(stats.A) == {1, 9, 17, 25, 33}


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ({"restrict": "A > 100"}, "None of the sweep's 2 points meets `A > 100`"),
        ({"restrict": "vgprs > 1000"}, "None of the sweep's 2 builds"),
        ({"launch": {"two": Launch(64)}}, "no kernel named 'two', for which there is a launch"),
        ({"launch": {"one": 64}}, "a dict of them by kernel name"),
    ],
)
def test_mistakes_are_named(settings, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        analyze(SOURCE, "Turks", sweep=POINTS[:2], **settings)
