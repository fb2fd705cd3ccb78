"""The lines that open a page, and the same in a terminal."""

import re

import numpy as np
import pytest
from bs4 import BeautifulSoup
from lab import new_page
from samples import CASES

import kernelscope
from kernelscope import Launch, analyze
from kernelscope.ui.cli import main
from kernelscope.views.display import bundles

LARGE = Launch(1 << 22)
MATH = "kernel void f(global float *x) {\n    x[get_global_id(0)] = F(x[get_global_id(0)]);\n}"
COPY = "kernel void copy(global float4 *a, global const float4 *b) { a[get_global_id(0)] = b[get_global_id(0)] * N; }"
STAGES = next(CASES.rglob("stages.cl")).read_text()
LOOP = """kernel void f(global float *x, int n) {
    float v = x[get_global_id(0)];
    for (int i = 0; i < COUNT; i++) v = v * v + 0.5f;
    x[get_global_id(0)] = v;
}"""


def answers_in(html):
    page = BeautifulSoup(html, "html.parser")
    assert page.select(".ks-fault") == []
    rows = page.select(".ks-answers > div:not(.ks-aside)")
    return {row.b.text.rstrip(":"): [line.text for line in row.div.select("div")] for row in rows}


def answers(report):
    return answers_in(bundles(report)[0]["text/html"])


def of_cell(shell, line, source):
    shell.run_cell(f"%%clkernel --static {line}\n{source}")
    return answers_in(next(iter(shell.outputs.values()))["text/html"])


def test_each_kernel_is_given_the_limit_that_the_table_has():
    report = analyze(CASES / "power.cl", "Turks,H100", launch=LARGE)
    precise, fast = answers(report)["Limit"]
    assert list(report.stats.query("device == 'Turks'").bottleneck) == ["ALU", "memory"]
    assert precise.startswith("precise is bound by ALU on Turks (")
    assert re.match(r"fast is bound by memory on Turks \([\d.]+ [mµ]s, \d+% of peak\)", fast)


def test_a_small_launch_is_bound_by_its_overhead():
    [line] = answers(analyze(COPY, "H100", "-DN=2", launch=Launch(1024)))["Limit"]
    assert "bound by the overhead of the launch on H100" in line


def test_the_winner_on_each_card_has_the_least_time_and_opens_its_row():
    report = analyze(MATH, "Turks,Cypress", sweep={"F": ["tan", "native_cos", "cos"]}, launch=LARGE)
    page = BeautifulSoup(bundles(report)[0]["text/html"], "html.parser")
    fastest = report.stats.groupby("device", sort=False).est_seconds.idxmin()
    assert [int(link["data-row"]) for link in page.select(".ks-answers b") if "F=" in link.text] == list(fastest)
    for line, (device, rows) in zip(
        answers(report)["Fastest"], report.stats.groupby("device", sort=False), strict=True
    ):
        factor = re.match(rf"On {device}: F=native_cos, ([\d.]+)x faster than F=tan\.", line)[1]
        assert float(factor) == pytest.approx(rows.est_seconds.iloc[0] / rows.est_seconds.min(), abs=0.05)


@pytest.mark.parametrize(
    ("source", "sweep", "said"),
    [
        (COPY, {"N": [2, 3, 5]}, "no winner, as all 3 are too close to tell."),
        (COPY.replace("N", "2") + "int unused(void) { return N; }", {"N": [2, 3]}, "the two give the same code."),
        (LOOP, {"COUNT": [300, 100, 101]}, "faster than COUNT=300. COUNT=101 is too close to tell from it."),
    ],
)
def test_a_tie_is_not_called_a_win(source, sweep, said):
    [line] = answers(analyze(source, "Turks", sweep=sweep, launch=LARGE))["Fastest"]
    assert line.endswith(said)


def test_a_variant_that_leaves_out_the_work_does_not_win():
    [line] = answers(analyze(LOOP, "Turks", sweep={"COUNT": [200, 100, 0]}, launch=LARGE))["Fastest"]
    assert line.startswith("On Turks: COUNT=100, ")
    assert "Left out: 1 that does far less work" in line


def test_many_kernels_and_cards_still_take_a_few_lines():
    source = "\n".join(MATH.replace("void f", f"void f{number}") for number in range(8))
    said = answers(analyze(source, "Turks,Cypress,Barts,Juniper", sweep={"F": ["cos", "native_cos"]}))
    assert said["Limit"][-1] == "The table has 4 more kernels."
    assert said["Fastest"][0] == "f0 on Turks, Cypress, Barts, Juniper: F=native_cos."
    assert sum(map(len, said.values())) <= 12
    tied = analyze(source, "Turks", sweep={"F": ["native_cos", "native_sin"]})
    assert answers(tied)["Fastest"] == ["No clear winner on any card."]


@pytest.mark.parametrize(
    ("line", "source", "step"),
    [
        ("-d Turks,H100", "kernel void f(global double *x) { *x *= 3; }", "Get f to build on Turks: "),
        ("-d Turks --global-size 1000 --local-size 64 -DF=cos", MATH, "Repair line 2. The launch would fail"),
        (
            "-d Turks --global-size 64 --sanitize --seed 1",
            "kernel void f(global int *x) { *x += 1; }",
            "Repair the race",
        ),
        ("-d Turks --global-size 64 --profile --max-steps 50 -DCOUNT=999", LOOP, "Get it to run: "),
        ("-d H100 --global-size 64 -DN=2", COPY, "Give each launch more work"),
        ("-d Turks -DF=cos", MATH, r"Look at line 3 \(precise-math, about [\d.]+x to gain\).*--advise"),
        ("-d Turks -DF=cos --advise", MATH, r"Take the fix for f on Turks, .*native_cos.*faster, .*costs accuracy"),
        ("-d gfx1100 -DCOUNT=n", LOOP, "Say how often the loops of f run"),
        ("-d Turks --sweep F=cos,native_cos", MATH, "Check that the fastest computes what you need"),
        ("-d gfx1100 -DN=2 --global-size 16777216", COPY, "Little is left to tune"),
    ],
)
def test_the_next_step_is_to_build_then_to_be_right_then_to_be_fast(shell, line, source, step):
    [said] = of_cell(shell, line, source)["Next"]
    assert re.match(step, said)


def test_no_variant_wins_where_that_depends_on_assumed_trips():
    source = LOOP.replace("i < COUNT", "i < x[0] * COUNT").replace("i++)", "i += STEP) for (int j = 0; j < STEP; j++)")
    [line] = answers(analyze(source, "Turks", "-DCOUNT=9", {"STEP": [1, 4]}))["Fastest"]
    assert line.startswith("On Turks: no verdict, as it depends on trips. Give ")


def test_the_next_step_warns_of_a_cliff_only_where_time_rises():
    source = (
        "kernel void f(global float *x) { float v = x[get_global_id(0)]; x[get_global_id(0)] = (N ? A(v) : B(v)) * v; }"
    )
    for options, is_warned in (("-DA=tan -DB=native_tan", True), ("-DA=native_tan -DB=tan", False)):
        report = analyze(source, "Turks", options, {"N": [0, 1]})
        assert "cliff" in set(report.findings.code)
        assert ("cliff from N=0 to N=1" in answers(report)["Next"][0]) == is_warned


def test_a_split_has_its_verdict_in_the_summary(shell):
    said = of_cell(shell, "-d Turks --global-size 1048576 --split fused=scale,shift", STAGES)
    assert re.fullmatch(r"fused on Turks: splitting is (1\.9|2\.0)\dx slower\.", *said["Split"])


def test_a_run_that_finds_the_fastest_wrong_says_so_first(shell):
    shell.user_ns["x"] = np.linspace(0, 1, 1 << 16, dtype=np.float32)
    said = of_cell(shell, "-d Turks --sweep F=cos,native_sin --global-size 65536 --run --repeats 3", MATH)
    assert said["Fastest"][0].endswith("But it failed or gave another output in the run.")
    assert said["Measured"][0].endswith("1 with a different output.")
    assert said["Next"][0].startswith("Repair or drop F=native_sin. The output differs")


def test_a_tuning_opens_with_its_winner(shell):
    said = of_cell(shell, "-d Turks --tune N=2,3 --global-size 4096 --seed 1 --name t", COPY.replace("* N", "+ 0 * N"))
    assert said["Fastest"] == [f"On Turks: N={shell.user_ns['t'].best()['N']}, the best of 2 builds."]


def test_an_imported_listing_is_not_told_to_run():
    listing = analyze(MATH, "gfx1100", "-DF=cos").listing("f", "gfx1100").assembly
    said = answers(kernelscope.import_text(listing, "gfx1100"))
    assert said["Limit"][0].startswith("f is bound by ")
    assert "--" not in "".join(said.get("Next", ()))


def test_a_processor_with_no_rates_has_no_limit_and_no_winner():
    said = answers(analyze(MATH, "gfx1103", sweep={"F": ["cos", "native_cos"]}))
    assert said["Limit"] == ["f has no estimate on gfx1103."]
    assert said["Fastest"] == ["On gfx1103: no winner, as none has an estimate."]


def test_a_pipe_gets_the_same_summary_first_and_no_long_rows(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    main(["analyze", str(CASES / "pressure.cl"), "-d", "Turks,gfx1100", "--sweep", "N=16,80"])
    out = capsys.readouterr().out
    summary = " ".join(out.partition("\nKernel ")[0].replace("`", "").split())
    said = answers(analyze(CASES / "pressure.cl", "Turks,gfx1100", sweep={"N": [16, 80]}))
    assert list(said) == ["Limit", "Fastest", "Next"]
    assert all(line in summary for lines in said.values() for line in lines)
    assert max(len(line) for line in out.splitlines() if "  " in line.strip()) <= 160
    assert max(map(len, out.splitlines())) < 250
    assert out.count("32768") == 1


def test_a_terminal_gets_lines_that_fit(capsys, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "90")
    main(["analyze", str(CASES / "three_kernels.cl")])
    assert max(map(len, re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().out).splitlines())) <= 90


@pytest.mark.parametrize("width", [600, 1400])
def test_the_summary_and_the_first_figures_are_on_the_first_screen(browser, width):
    name = "a_kernel_with_a_name_that_is_far_too_long_to_leave_room_for_anything_else"
    report = analyze(MATH.replace("void f", f"void {name}"), "Turks", sweep={"F": ["cos", "native_cos"]}, launch=LARGE)
    page = new_page(browser, viewport={"width": width, "height": 700})
    page.set_content(report.to_html())
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    for selector in (".ks-answers", ".ks-titles th:has-text('Time')"):
        box = page.locator(selector).first.bounding_box()
        assert (box["x"] + box["width"] <= width, box["y"] + box["height"] <= 700) == (True, True)
    page.locator(".ks-answers").get_by_text("F=native_cos", exact=True).click()
    page.wait_for_function("document.querySelector('.ks-open')?.textContent.includes('native_cos')")
    page.close()
