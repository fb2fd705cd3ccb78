"""A verdict agrees with the time in the table, and says what it takes for granted."""

import functools

import pytest

import kernelscope
from kernelscope import Launch
from kernelscope.views.document.text import as_text
from kernelscope.views.studies.changes import speed_cell
from kernelscope.views.studies.studies import study_blocks

KERNEL = """kernel void f(global float *out, global const {} *x, global const int *length, int n, int m) {{
    int id = get_global_id(0), all = get_global_size(0); float s = x[id]{};
    {}
    out[id] = s;
}}"""
BY_ARGUMENT = "for (int i = 0; i < n; i++) s += native_cos(x[i * all + id]);"
BY_DATA = "for (int i = 0; i < length[id]; i++) s += x[i * all + id];"
TWO_LOOPS = "for (int i = 0; i < n; i++) s = {}; for (int i = 0; i < m; i++) s = {};"
CHEAP, DEAR = "s * s + 1", "native_cos(native_exp(native_sin(native_log(native_sqrt(native_cos(s))))))"


@functools.cache
def report(body, device="Turks"):
    return kernelscope.analyze(KERNEL.format(*(("float4", ".x") if "dot" in body else ("float", "")), body), device)


def shown(study):
    return " ".join(as_text(study_blocks(study)).plain.split())


def test_a_verdict_on_assumed_trips_says_so():
    comparison = kernelscope.compare(report(BY_ARGUMENT.replace("native_", "")), report(BY_ARGUMENT))
    row = comparison.changes.iloc[0]
    assert (row.verdict, row.assumes_trips) == ("faster", True)
    assert row.speedup_low <= row.speedup <= row.speedup_high
    assert speed_cell(comparison.pairs[0]).text.startswith("≈ ")
    assert "Give --arg n=VALUE." in shown(comparison)


@pytest.mark.parametrize(
    ("before", "after", "wanted"),
    [
        (BY_ARGUMENT, BY_ARGUMENT.replace("< n", "< 1000"), "--arg n=VALUE to the baseline"),
        (BY_ARGUMENT, "for (int i = 0; i < n; i++) s += dot(native_cos(x[i * all + id]), 1);", "--arg n=VALUE"),
        (BY_DATA, "for (int i = 0; i < length[id]; i += 2) s += x[i * all + id] + x[i * all + all + id];", "--trips 3"),
        ("while (s < 2) s = s * s + 1;", "while (s < 2) { s = s * s + 1; s = s * s + 1; }", "--trips 3"),
        (TWO_LOOPS.format(CHEAP, DEAR), TWO_LOOPS.format(DEAR, CHEAP), "--arg m=VALUE --arg n=VALUE"),
    ],
    ids=["one side known", "vectorised", "unrolled", "recurrence", "reversed by the other loop"],
)
def test_no_direction_is_named_that_the_trips_decide(before, after, wanted):
    comparison = kernelscope.compare(report(before), report(after))
    assert comparison.changes.verdict[0] == "depends on trips"
    assert comparison.changes.speedup.isna()[0]
    assert wanted in comparison.changes.note[0]
    assert wanted in shown(comparison)


def test_an_edit_that_leaves_the_count_alone_gets_a_verdict():
    after = (
        BY_DATA.replace("s += x[i * all + id]", "s += cos(x[i * all + id])").replace("i ", "k ").replace("i++", "k++")
    )
    assert kernelscope.compare(report(BY_DATA), report(after)).changes.verdict[0] == "slower"


def test_the_trips_of_an_unrolled_loop_on_data_are_counted():
    assert report(BY_DATA, "H100").rows[0].estimate.counts["fetch"] > 32


def test_launch_overhead_counts_in_verdicts_gains_and_advice():
    source = KERNEL.format("float", "", "s = F(F(s));")
    small = kernelscope.analyze(source, "Turks", sweep={"F": ["cos", "native_cos"]}, launch=Launch(1024))
    row, times = small.compare().changes.iloc[0], small.stats.est_seconds
    assert row.speedup == pytest.approx(times[0] / times[1])
    assert row.verdict == "too close to tell"
    assert "faster but for launch overhead" in shown(small.compare())
    finding = small.findings.query("code == 'precise-math'").iloc[0]
    assert finding.gain < 1.1
    assert "give each launch more work" in finding.message
    fix = small.advise(variant="cos").table.iloc[0]
    assert fix.speedup < 1.1
    assert "Without launch overhead" in fix.note


def test_a_renamed_kernel_is_paired_and_the_others_are_named():
    kept = "kernel void kept(global int *x) { x[0] = 1; }\n"
    blur = "kernel void {}(global float *x) {{ int i = get_global_id(0); x[i] = (x[i + 1] + x[i + 2]) / {}; }}\n"
    old = kept + blur.format("blur", 2) + "kernel void gone(global int *x) { atomic_inc(x); }"
    new = kept + "kernel void fresh(global int *y) { y[get_local_id(0)] ^= 7; }\n" + blur.format("smooth", 3)
    comparison = kernelscope.compare(*(kernelscope.analyze(text, "Turks") for text in (old, new)))
    assert list(comparison.changes.kernel) == ["kept", "smooth"]
    for words in ("blur → smooth", "the kernel gone of a", "the kernel fresh of b"):
        assert words in shown(comparison)
