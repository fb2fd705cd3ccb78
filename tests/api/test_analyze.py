from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import pandas as pd
import pytest
from samples import CASES

from kernelscope import ArgumentError, CompileError, analyze

KERNEL = "kernel void f(global float *x) { x[get_global_id(0)] *= 2; }"
PROMISED = """kernel device variant status message vgprs sgprs vgpr_budget scratch_bytes scratch_regs spill_stores
spill_loads lds_bytes work_group_size waves occupancy limiter alu fetch write code_bytes est_cycles bottleneck
throughput compiler"""


def test_stats_has_its_promised_columns_and_no_zero_for_unknown():
    stats = analyze(KERNEL, ["turks", "HD 5870"]).stats
    assert set(PROMISED.split()) <= set(stats)
    assert list(stats.device) == ["turks", "HD 5870"]
    assert stats[["sgprs", "message", "required_x"]].isna().all(axis=None)
    assert list(stats.iloc[0][["fetch", "write", "scratch_bytes", "occupancy"]]) == [1, 1, 0, 1]


def test_a_sweep_gives_a_row_and_a_listing_for_each_combination():
    report = analyze(CASES / "trig.cl", "Turks", sweep={"COS": ["cos", "native_cos"], "N": range(2)}, kernels="bare")
    assert list(zip(report.stats.COS, report.stats.N, strict=True)) == [
        ("cos", 0),
        ("cos", 1),
        ("native_cos", 0),
        ("native_cos", 1),
    ]
    for variant in ("COS=native_cos, N=1", {"COS": "native_cos"}):
        assert "COS" in set(report.listing("bare", "Radeon HD 6670", variant).instructions.opcode)
    assert "COS" not in set(report.listing("bare", "Turks").instructions.opcode)


def test_a_source_error_shows_its_line_with_a_caret():
    with pytest.raises(CompileError, match=r"(?s)source:2:12: error: .*'y'.*x\[0\] = y;\n *\| +\^"):
        analyze("kernel void f(global int *x) {\n    x[0] = y;\n}")


def test_a_variant_that_does_not_build_stays_a_row():
    stats = analyze("kernel void f(global float *x) { x[0] = F(x[1]); }", "Turks", sweep={"F": ["fabs", "oops"]}).stats
    assert list(zip(stats.kernel, stats.status, strict=True)) == [("f", "ok"), ("f", "error")]
    assert "oops" in stats.message[1]
    assert pd.isna(stats.alu[1])


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({"devices": "Turkz"}, "Turks"),
        ({"devices": []}, "No device"),
        ({"options": "-cl-fast-math"}, "-cl-fast-relaxed-math"),
        ({"options": "-Xclang -load"}, "-Xclang"),
        ({"options": "-D'X"}, "quotation"),
        ({"sweep": {"N": []}}, "no values"),
        ({"sweep": {"alu": [1]}}, "column"),
        ({"sweep": {"N": range(10**12)}}, "limit"),
        ({"sweep": {"N": range(9000)}, "devices": "evergreen"}, "20,000 builds"),
        ({"work_group_size": 0}, "positive"),
        ({"work_group_size": "TILE"}, "TILE"),
        ({"kernels": "g"}, "The source has: f"),
        ({"timeout": -1}, "timeout"),
        ({"source": "kernel.cl"}, "Path"),
        ({"source": Path("absent.cl")}, "absent.cl"),
        ({"source": b"kernel"}, "bytes"),
        ({"source": " " * (9 << 20)}, "limit"),
    ],
)
def test_a_bad_argument_is_named(arguments, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        analyze(**{"source": KERNEL, "devices": "Turks", **arguments})


def test_asking_for_a_listing_that_is_not_there_says_what_is():
    report = analyze(KERNEL, "Turks")
    for arguments, present in ((("g", "Turks"), "f"), (("f", "Cayman"), "Turks"), (("f", "Turks", "N=1"), "default")):
        with pytest.raises(ArgumentError, match=f"It has: {present}"):
            report.listing(*arguments)


def test_builds_can_run_in_other_processes():
    with ProcessPoolExecutor(1) as pool:
        remote = analyze(KERNEL, "Turks", "-DREMOTE", executor=pool)
    assert remote.listing("f", "Turks").code == analyze(KERNEL, "Turks").listing("f", "Turks").code
