"""What a profile and the sanitizer's table show."""

import re
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from lab import new_page
from playwright.sync_api import expect
from samples import CASES

import kernelscope
from kernelscope.results.accesses import source_accesses
from kernelscope.views.charts.lanes import as_svg
from kernelscope.views.document.html import as_html
from kernelscope.views.document.text import as_text
from kernelscope.views.profile.lanes import lane_map
from kernelscope.views.simulation import simulation_blocks

COLUMN = """kernel void column(global float *x) {
    local float tile[32][32 + PAD];
    int id = get_local_id(0);
    for (int row = 0; row < 32; row++) tile[row][id] = x[32 * row + id];
    if (SYNC) barrier(CLK_LOCAL_MEM_FENCE);
    if (id < 8) x[1024 + id] = 1;
    x[2048 + id] = tile[id][x[0] > 0]; // <b>&
}"""
X = {"x": np.zeros(4096, np.float32)}


@pytest.fixture(scope="module")
def columns():
    return kernelscope.analyze(COLUMN, "gfx1100", "-DSYNC=1", sweep={"PAD": [0, 1]}).profile(X, 32, 32)


@pytest.fixture(scope="module")
def shapes():
    return kernelscope.analyze(CASES / "access_shapes.cl", "H100,MI300X,Turks").profile({}, 256, 256, seed=0)


def maps(row):
    return [lane_map(each, row.build.device) for each in source_accesses(row.outcome.profile)]


def test_a_picture_has_every_active_lane_and_what_the_interpreter_counted(shapes):
    assert [row.outcome.profile.wavefront for row in shapes.rows] == [32, 64, 64]
    for lanes in (each for row in shapes.rows for each in maps(row)):
        request, marks = lanes.access.worst, [mark for row in lanes.rows for mark in row.marks]
        assert {lane for mark in marks for lane in mark.lanes} == {
            lane for lane, at in enumerate(request.offsets) if at is not None
        }
        assert all(mark.start == mark.offset % lanes.row_bytes for mark in marks)
        assert lanes.drawn == request.cost or (lanes.access.direction == "atomic" and lanes.drawn < request.cost)
        assert len(ElementTree.fromstring(as_svg(lanes)).findall(".//{*}title")) == len(marks)


@pytest.mark.parametrize(
    ("line", "buffer", "words"),
    [
        (13, "wide", "8 passes through the banks, where 4 would do. All 32 lanes read 16 bytes each, 32 bytes apart."),
        (14, "words", "1 pass through the banks, the fewest possible. All 32 lanes read 4 bytes each. Lanes with one"),
        (16, "words", "2 passes through the banks, where 1 would do. 11 of 32 lanes read 4 bytes each, 16 bytes apart"),
        (18, "counts", "atomics on one address"),
        (9, "bytes", "1 sector in 1 cache line, the fewest possible. All 32 lanes read 1 byte each, side by side."),
    ],
)
def test_a_picture_is_put_into_words(shapes, line, buffer, words):
    (lanes,) = [x for x in maps(shapes.rows[0]) if (x.access.line, x.access.buffer) == (line, buffer)]
    assert words in f"{lanes.verdict} {lanes.remarks}"


def test_a_student_sees_a_conflict_and_sees_padding_remove_it(columns, browser, tmp_path):
    columns.save(tmp_path / "saved")
    page, problems = new_page(browser, offline=True), []
    page.on("pageerror", problems.append)
    page.set_content(kernelscope.load(tmp_path / "saved").to_html())
    picture = page.locator(".ks-frame .ks-request:visible")

    def places(axis):
        return set(
            picture.locator(".ks-mark rect").evaluate_all(f"all => all.map(each => each.getAttribute('{axis}'))")
        )

    expect(picture).to_contain_text("32 passes through the banks, where 1 would do")
    assert (len(places("x")), len(places("y"))) == (1, 32)
    expect(page.locator(".ks-source .ks-linked")).to_contain_text("tile[id]")
    page.locator(".ks-figures tr", has_text="PAD=1").first.click()
    expect(picture).to_contain_text("1 pass through the banks, the fewest possible")
    assert (len(places("x")), len(places("y"))) == (32, 1)
    guarded = page.locator(".ks-source .ks-row", has_text="id < 8")
    guarded.click()
    expect(picture).to_contain_text("8 of 32 lanes write")
    expect(guarded.locator(".ks-idle")).to_be_visible()
    page.get_by_role("tab", name="ISA").click()
    page.get_by_label("Search the code").fill("global_store")
    expect(page.locator(".ks-listing .ks-active", has_text="25%").first).to_be_visible()
    assert problems == []
    page.close()


def test_with_no_script_each_listing_has_its_table_and_a_picture(columns):
    plain = columns.to_html().partition('class="ks-fallback"')[2]
    assert re.findall(r'<img [^>]* alt="(\d+) pass', plain) == ["32", "1"]
    assert "could not draw" not in plain


@pytest.mark.parametrize(("device", "ran"), [("H100", "IR"), ("Turks", "ISA")])
def test_a_simulation_says_what_ran_and_on_what(shapes, device, ran):
    blocks = simulation_blocks(shapes.simulate("shapes", device, {}, 512, 256, seed=1, groups=1))
    text, html = as_text(blocks).plain, as_html(blocks)
    assert all(
        words in text for words in (f"the {ran} ran", "a sample of 256", "made up", "Efficiency", "worst request")
    )
    assert ("mapped from the IR" in html) == (ran == "IR")
    assert "could not draw" not in html


def test_an_image_has_a_row_and_no_picture():
    source = """kernel void blur(read_only image2d_t image, sampler_t nearest, global float4 *out) {
        out[get_global_id(0)] = read_imagef(image, nearest, (int2)(get_global_id(0), 0));
    }"""
    html = kernelscope.analyze(source, "Turks").profile({}, (64, 1), seed=0).to_html()
    assert "image load" in html
    assert "could not draw" not in html


def test_the_sanitizers_table_shows_both_lines_and_its_notes():
    report = kernelscope.analyze(COLUMN, "gfx1100", "-DPAD=0", sweep={"SYNC": [0, 1]})
    racy, clean = (report.sanitize("column", "gfx1100", {}, 32, 32, sync, seed=0) for sync in (0, 1))
    assert isinstance(racy, pd.DataFrame)
    assert list(racy.columns) == ["code", "line", "other_line", "work_item", "message"]
    for shown in (repr(racy), racy._repr_html_()):
        assert all(words in shown for words in ("tile[row][id] = ", "x[2048 + id] = ", "made up"))
    assert "<b>&" not in racy._repr_html_()
    for shown in (repr(clean), clean._repr_html_()):
        assert all(words in shown for words in ("No faults found", "races", "made up"))
    racy["message"] = "my own words"
    assert all(words in repr(racy) for words in ("my own", "made up"))


@pytest.mark.parametrize("width", [pytest.param(480, marks=pytest.mark.slow), 1000])
def test_no_tab_needs_scrolling_sideways(shapes, browser, width):
    page = new_page(browser, offline=True, viewport={"width": width, "height": 900})
    page.set_content(shapes.to_html())
    for title in ("Time", "Occupancy", "Live registers", "Control flow", "Instruction mix", "Profile"):
        page.get_by_role("tab", name=title).click()
        assert page.locator(".ks-drawn").evaluate("node => node.scrollWidth <= node.clientWidth"), title
    table = page.locator(".ks-frame .ks-figures")
    assert table.evaluate("node => node.scrollWidth <= node.clientWidth")
    assert width < 600 or table.evaluate("node => node.scrollHeight <= node.clientHeight")
    page.close()
