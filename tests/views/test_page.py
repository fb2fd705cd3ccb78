import json

import pytest
from bs4 import BeautifulSoup
from msgspec import structs
from samples import CASES

import kernelscope
from kernelscope.api.report import Report
from kernelscope.records.variants import Variant
from kernelscope.results.columns import COLUMNS
from kernelscope.views.display import bundles
from kernelscope.views.panels import stamp

ANALYZER2 = """Device ScratchRegs ThreadsPerWorkGroup WavefrontSize MaxLDSSize LDSSize MaxSGPRs SGPRs MaxVGPRs VGPRs
ReqdWorkGroupX ReqdWorkGroupY ReqdWorkGroupZ"""


def soup(report):
    page = BeautifulSoup(bundles(report)[0]["text/html"], "html.parser")
    assert page.select(".ks-fault") == []
    return page


def table(page):
    titles = [title.text for title in page.select(".ks-titles th")]
    rows = page.select(".ks-statistics tbody tr")
    return [dict(zip(titles, (cell.text for cell in row.select("td")), strict=False)) for row in rows]


def swept(report, values):
    """The same builds as many variants, with no compiling."""
    return Report([structs.replace(e, variant=Variant((("N", n),))) for e in report.entries for n in values])


@pytest.fixture(scope="module")
def three():
    return kernelscope.analyze(CASES / "three_kernels.cl")


def test_scratch_stands_out_in_words_and_the_page_opens_on_it(three):
    page = soup(three)
    assert {row["Kernel"] for row in table(page) if row["Status"] == "scratch"} == {"expand"}
    assert "scratch memory in expand" in page.select_one(".ks-summary").text
    assert page.select_one(".ks-fallback details[open] summary").text.startswith("expand on Turks")


def test_every_column_of_analyzer2_is_there_and_each_column_explains_itself(three):
    titles = soup(three).select(".ks-titles th")
    assert all(len(title["title"]) > 20 for title in titles)
    shown = {title.text for title in titles}
    assert {column.analyzer2 for column in COLUMNS.values() if column.title in shown} >= set(ANALYZER2.split())


def test_what_does_not_apply_is_not_shown_as_zero(three):
    row = table(soup(three))[0]
    assert (row["SGPRs"], row["Reqd X"], row["Scratch B"]) == ("n/a", "n/a", "0")


def test_the_plain_listing_marks_as_many_spills_as_the_table_counts():
    page = soup(kernelscope.analyze(CASES / "pressure.cl", "Turks", "-DN=80"))
    (row,) = table(page)
    marks = [mark.text.rpartition("[")[2] for mark in page.select("pre mark")]
    assert (marks.count("spill]"), marks.count("reload]")) == (int(row["Spills"]), int(row["Reloads"])) != (0, 0)
    assert "of a budget of 62" in page.text


def test_failures_and_warnings_are_shown_as_text():
    source = "#warning <i>careful</i>\n#if N\n#error <i>no</i>\n#endif\nkernel void f() {} // </script><i>"
    page = soup(kernelscope.analyze(source, "Turks", sweep={"N": [0, 1], "T": ["<i>"]}))
    assert [row["Status"] for row in table(page)] == ["ok", "error"]
    assert "error: <i>no</i>" in page.select_one(".ks-failures").text
    assert "<i>careful</i>" in page.select(".ks-warnings")[-1].text
    assert [tag for tag in page.select("i") if not tag.has_attr("data-instruction")] == []


def test_two_thousand_builds_stay_under_two_megabytes_and_say_what_is_left_out():
    # The long listings come first and fill their share of the output, so the rest may be short, which is quicker.
    long = swept(kernelscope.analyze(CASES / "pressure.cl", options="-DN=80"), range(8))
    short = swept(kernelscope.analyze(CASES / "power.cl", kernels="fast"), range(8, 1000))
    outputs = bundles(Report(long.entries + short.entries))
    assert len(json.dumps(outputs, indent=1)) < 2_000_000
    assert "of 2,000 rows" in outputs[0]["text/html"]
    assert "of 2,000 listings" in outputs[0]["text/html"]


def test_a_panel_that_fails_says_so_and_leaves_the_others(three, monkeypatch):
    monkeypatch.setattr(stamp, "blocks", lambda overview: 1 / 0)
    page = BeautifulSoup(bundles(three)[0]["text/html"], "html.parser")
    assert "ZeroDivisionError" in page.select_one(".ks-fault").text
    assert len(table(page)) == 6


def test_a_listing_is_drawn_afresh_when_its_launch_changes():
    source = "kernel void f(global int *x, local int *t) { t[*x] = 1; barrier(1); *x = t[0]; }"
    launches = [None, kernelscope.Launch(256, args={"t": 16384})]
    texts = [
        soup(kernelscope.analyze(source, "Turks", launch=each)).select_one(".ks-fallback").text for each in launches
    ]
    assert "Occupancy is at most 100%" in texts[0]
    assert "Occupancy is 25%" in texts[1]


def test_columns_that_no_row_uses_come_after_the_occupancy():
    def titles(size):
        return list(table(soup(kernelscope.analyze(CASES / "pressure.cl", "Turks", f"-DN={size}")))[0])

    clean, spilling = titles(4), titles(80)
    assert sorted(clean) == sorted(spilling)
    assert clean.index("Scratch B") < clean.index("Occupancy") < clean.index("Spills")
    assert spilling.index("Spills") < spilling.index("Occupancy") < spilling.index("SGPRs")


def test_an_estimate_on_assumed_trips_is_marked():
    def throughput(launch):
        return table(soup(kernelscope.analyze(CASES / "pressure.cl", "Turks", "-DN=4", launch=launch)))[0]["Throughput"]

    assert throughput(None).startswith("≈")
    assert float(throughput(kernelscope.Launch(4096, args={"rounds": 8}))) > 0
