import subprocess
from pathlib import Path

import numpy as np
import pytest
from samples import CASES

import kernelscope
from kernelscope import Launch
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.fixes.fixes import Fix
from kernelscope.studies.fixes.trials import FixTrial

TUNING = CASES / "tuning"
PRODUCT = Launch((512, 512), (16, 16), {"n": 512})
ADDS = """kernel void {}(global float *out, global const float *in, int n) {{ // déjà vu
    for (int k = 0; k < n; k++) out[get_global_id(0)] += in[k];
}}"""
ADDING = Launch(65536, 256, {"n": 64})


@pytest.mark.slow
def test_a_smaller_group_removes_the_spills():
    table = kernelscope.analyze(CASES / "pressure.cl", "Turks", "-DN=80").advise(args={"rounds": 2}).table
    (fix,) = table.query("fix == 'smaller-group'").itertuples()
    assert fix.scratch_bytes == 0 < fix.scratch_bytes_baseline
    assert (fix.gains, fix.checked, fix.costs_accuracy) == ("removes the spills", "same", False)
    assert "+__attribute__((reqd_work_group_size(" in fix.diff
    assert kernelscope.analyze(fix.source, "Turks", "-DN=80").stats.spill_stores[0] == 0


def test_native_math_is_advised_only_where_it_gains():
    advice = kernelscope.analyze(CASES / "trig.cl", "Turks").advise()
    (fix,) = advice.table.query("fix == 'native-math'").itertuples()
    assert (fix.kernel, fix.costs_accuracy, fix.checked) == ("bare", True, "close")
    assert fix.speedup > 2
    assert "+#define COS native_cos" in fix.diff
    assert "Other kernels" in fix.caution


@pytest.mark.slow
@pytest.mark.parametrize(
    ("file", "kernel", "launch", "code", "device"),
    [
        ("sgemm.cl", "inmemory", PRODUCT, "accumulator", "gfx1100"),
        ("transpose.cl", "conflicts", Launch((1024, 256), (32, 8), {"n": 1024}), "pad-local", "H100"),
        ("histogram.cl", "naive", Launch(16384, 256, {"n": 1 << 20}), "local-histogram", "Cypress"),
    ],
)
def test_the_exercises_are_solved_and_pocl_agrees(file, kernel, launch, code, device):
    report = kernelscope.analyze(TUNING / file, device, kernels=kernel, launch=launch)
    table = report.advise().table
    assert code in set(table.fix)
    best, sizes = table.iloc[0], (launch.global_size, launch.local_size)
    assert best.checked == "same"
    assert best.speedup > 1.2
    args = report.seeded_args(kernel, device, *sizes, args=launch.args, seed=5)
    expected = report.measure(kernel, args, *sizes, repeats=1).outputs()
    fixed = kernelscope.analyze(best.source, device, kernels=kernel)
    assert fixed.measure(kernel, args, sizes[0], best.local_size, reference=expected, repeats=1).agrees.all()


def test_fixes_that_add_up_are_combined():
    source = """kernel void f(global float *out, global const float *in, int n) {
        for (int k = 0; k < n; k++) out[get_global_id(0)] += in[k] * 0.1 * k + 0.3;
    }"""
    table = kernelscope.analyze(source, "gfx1100", launch=ADDING).advise().table
    best = table.iloc[0]
    assert (best.fix, best.checked, best.costs_accuracy) == ("combined", "close", True)
    assert best.speedup > table.speedup[1:].max()
    assert "0.1f" in best.source
    assert "must promise" in best.caution
    assert 0 < best.error < 1e-4


@pytest.mark.slow
def test_a_smaller_group_that_breaks_a_tiling_is_dropped():
    source = """kernel __attribute__((reqd_work_group_size(1024, 1, 1))) void f(global float *x, int n) {
        float v = x[get_group_id(0) * 1024 + get_local_id(0)];
        for (int k = 0; k < n; k++) v = v * v * 0.5f + 0.1f;
        x[get_group_id(0) * 1024 + get_local_id(0)] = v;
    }"""
    advice = kernelscope.analyze(source, "H100", launch=Launch(4096, 1024, {"n": 5000})).advise()
    assert advice.table.empty
    assert advice.dropped.reason.str.contains("gains a fault: line 2.*out of bounds").all()


def test_a_promise_that_the_arguments_break_is_not_offered():
    report, x = kernelscope.analyze(ADDS.format("f"), "gfx1100", launch=ADDING), np.ones(65536, "f4")
    advice = report.advise(args={"out": x, "in": x})
    assert not {"restrict", "accumulator"} & set(advice.table.fix)
    assert "needs separate buffers, and out and in are one" in set(advice.dropped.reason)
    with pytest.raises(kernelscope.ArgumentError, match="named 'inn'"):
        report.advise(args={"inn": x})


def test_a_fix_that_could_not_be_run_says_so():
    report = kernelscope.analyze(ADDS.format("f"), "gfx1100", launch=ADDING)
    table = report.advise(args={"out": np.ones(8, "f4")}).table
    assert set(table.checked) == {"not run"}
    assert "out of bounds" in table.check_note[0]
    assert table.error.isna().all()


def test_another_group_is_not_offered_for_a_kernel_whose_results_are_undefined():
    source = """kernel void f(global float *x, global int *flag) {
        x[get_group_id(0) * get_local_size(0) + get_local_id(0)] *= 2;
        flag[0] = get_global_id(0) > 1 << 30 ? 1 : flag[0] * 0 + x[0] * 0;
    }"""
    advice = kernelscope.analyze(source, "gfx1100", launch=Launch(1 << 18, 4)).advise()
    assert advice.table.empty
    assert advice.dropped.reason.str.contains("results are undefined. race").any()


def test_a_clean_kernel_gets_no_advice():
    report = kernelscope.analyze("kernel void f(global float *x) { x[get_global_id(0)] *= 2; }", "Turks")
    advice = report.advise()
    assert advice.table.empty
    assert advice.dropped.empty
    assert advice.patch() == ""
    with pytest.raises(kernelscope.ArgumentError, match="f on Turks"):
        report.advise("g")
    with pytest.raises(kernelscope.ArgumentError, match="no fix 0"):
        advice.cell()


@pytest.mark.parametrize(
    ("encoding", "ending"), [pytest.param("utf-8-sig", "\n", marks=pytest.mark.slow), ("cp1252", "\r\n")]
)
def test_a_patch_fixes_each_kernel_of_a_file_as_it_was_saved(tmp_path, monkeypatch, encoding, ending):
    monkeypatch.chdir(tmp_path)
    path = Path("my kernels.cl")
    path.write_text(f"{ADDS.format('f')}\n\n{ADDS.format('g')}", encoding, newline=ending)
    advice = kernelscope.analyze(path, "gfx1100", launch=ADDING).advise()
    patch = advice.patch()
    assert "must promise" in patch
    subprocess.run(["git", "apply", "-"], input=patch.encode("utf-8", "surrogateescape"), check=True)
    text = path.read_bytes().decode(encoding)
    assert text.count("déjà vu") == 2
    assert text.count("\n") == text.count(ending)
    assert "accumulate-in-memory" not in set(kernelscope.analyze(path, "gfx1100", launch=ADDING).findings.code)
    with pytest.raises(kernelscope.ArgumentError, match="has changed"):
        advice.patch()


@pytest.mark.parametrize(("share", "words"), [(0.5, "is slower"), (0.9, "may be slower")])
def test_a_fix_that_removes_the_spills_but_is_slower_is_dropped(share, words):
    source = """kernel void f(global float *out, global const float *in, int n) {
        float v[100];
        #pragma unroll
        for (int i = 0; i < 100; i++) v[i] = in[i * n + get_global_id(0)];
        barrier(CLK_GLOBAL_MEM_FENCE);
        #pragma unroll
        for (int i = 0; i < 100; i++) out[i * n + get_global_id(0)] = v[i];
    }"""
    (spilling,) = kernelscope.analyze(source, "gfx1100", "-max-registers=96").rows
    (roomy,) = kernelscope.analyze(source, "gfx1100").rows
    vars(roomy)["figures"] = {**roomy.figures, "throughput": spilling.figures["throughput"] * share}
    trial = FixTrial(Fix("smaller-group", "Any"), Pair(spilling, roomy, ("before", "after")))
    assert trial.objection == f"removes the spills, but {words}"
