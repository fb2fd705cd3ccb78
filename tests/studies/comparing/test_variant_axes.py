import pytest
from samples import CASES

import kernelscope
from kernelscope.records.variants import expand, parse_sweep

COPY = "kernel void copy(global float *x) { x[get_global_id(0)] = x[0] / x[1]; }"


def test_a_swept_group_size_sets_the_register_budget():
    stats = kernelscope.analyze(COPY, "Turks", sweep={"work_group_size": [64, (16, 16), 512]}).stats
    assert list(stats.variant) == ["work_group_size=64", "work_group_size=16x16", "work_group_size=512"]
    assert list(stats.vgpr_budget[:2]) == [124, 62]
    assert list(stats.work_group_size[:2]) == [64, 256]
    assert stats.status[2] == "unsupported"


def test_swept_options_add_to_the_shared_ones():
    sweep = {"options": ["", "-cl-opt-disable", "-DCOS=native_cos"]}
    report = kernelscope.analyze(CASES / "trig.cl", "gfx900", "-cl-mad-enable", sweep, kernels="bare")
    plain, unoptimised, native = report.stats.alu
    assert native < plain < unoptimised
    assert all("-cl-mad-enable" in entry.build.options.flags for entry in report.entries)


def test_an_empty_item_of_options_means_none():
    assert parse_sweep("options=,-cl-mad-enable") == ("options", ["none", "-cl-mad-enable"])


def test_a_setting_may_be_spelt_as_its_flag_and_defines_no_macro():
    (variant,) = expand({"work-group-size": 64, "N": 2})
    assert variant.label == "work_group_size=64, N=2"
    assert variant.macros == ("-DN=2",)


@pytest.mark.parametrize(
    ("sweep", "words"),
    [({"options": ["-cl-fast-math"]}, "Unknown build option"), ({"work_group_size": [0]}, "positive")],
)
def test_a_bad_setting_is_refused_before_any_build(sweep, words):
    with pytest.raises(kernelscope.ArgumentError, match=words):
        kernelscope.analyze(COPY, "Turks", sweep=sweep)
