from samples import CASES

from kernelscope import Launch, analyze
from kernelscope.views.document.text import as_text
from kernelscope.views.studies.comparison import comparison_blocks

GEMM = CASES / "tuning" / "gemm_space.cl"
LAUNCH = Launch(("1024 / WX", "1024 / WY"), ("TX", "TY"), {"n": 1024})
PLAIN, BLOCKED, EMPTY = (
    {"TX": t, "TY": t, "WX": w, "WY": w, "TK": k} for t, w, k in ((8, 1, 8), (8, 4, 8), (16, 4, 2))
)


def headline(report):
    return as_text(comparison_blocks(report.compare())).plain.partition("\n")[0]


def test_a_tiling_that_computes_nothing_is_not_crowned():
    report = analyze(GEMM, "gfx1100", sweep=[PLAIN, EMPTY, BLOCKED], launch=LAUNCH)
    assert report.stats.est_seconds.idxmin() == 1
    assert report.compare().changes.verdict.tolist() == ["less work", "faster"]
    assert "WX=4, WY=4, TK=8: " in headline(report)
    assert "1 does far less work" in headline(report)


def test_a_baseline_that_computes_nothing_is_pointed_out():
    said = headline(analyze(GEMM, "gfx1100", sweep=[EMPTY, PLAIN, BLOCKED], launch=LAUNCH))
    assert "the baseline does none of the arithmetic" in said
    assert "none is faster" not in said


def test_fewer_trips_are_less_work_and_a_native_function_is_not():
    source = """kernel void f(global float *x) {
        float v = x[get_global_id(0)];
        for (int i = 0; i < N; i++) v = COS(v) * 0.9f + 0.1f;
        x[get_global_id(0)] = v;
    }"""
    sweep = [{"N": 400, "COS": "cos"}, {"N": 400, "COS": "native_cos"}, {"N": 2, "COS": "native_cos"}]
    assert analyze(source, "gfx1100", sweep=sweep).compare().changes.verdict.tolist() == ["faster", "less work"]


def test_a_launch_that_covers_little_of_the_data_is_less_work():
    source = "kernel void f(global int *y, global int *x) { y[get_global_id(0)] = x[get_global_id(0)]; }"
    report = analyze(source, "gfx1100", sweep={"W": [1, 8]}, launch=Launch("67108864 / W", 256))
    assert report.compare().pairs[0].lack == "work on 12% of the data"
