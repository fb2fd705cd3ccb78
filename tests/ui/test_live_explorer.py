"""The explorer with a kernel behind it, and with JupyterLab's keys and controls around it."""

import gc
from types import SimpleNamespace

import nbformat
import pytest
from lab import jupyterlab, write_notebook
from playwright.sync_api import expect

import kernelscope
from kernelscope.views import live

SOURCE = """kernel void first(global float *x) { x[get_global_id(0)] *= x[N]; }
kernel void second(global float *x) {
    float sum = 0;
    for (int i = 0; i < N; i++) sum += x[i] * x[i + 64];
    x[get_global_id(0)] = sum;
}"""
SETUP = """%load_ext kernelscope
from kernelscope.views.panels import explorer
explorer._MAX_LISTINGS = explorer._SAMPLE = 1"""
CELL = f"%%clkernel --devices Turks --sweep N=1,2,3 --name r\n{SOURCE}"


@pytest.fixture
def held(monkeypatch):
    monkeypatch.setattr(live, "get_ipython", lambda: SimpleNamespace(kernel=None))
    report = kernelscope.analyze(f"#if N == 2\n#error two\n#endif\n{SOURCE}", "Turks", sweep={"N": [1, 2]})
    live.hold(report)
    return report.fingerprint


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"row": -1}, "no row -1"),
        ({"row": "0"}, "cannot read"),
        ({"other": 4}, "no row 4"),
        ({"other": 1}, "first on Turks, N=2 has no listing"),
        ({"path": "x"}, "cannot read"),
        ({"report": "another"}, "Run the cell again"),
    ],
)
def test_a_wrong_request_is_answered_in_words(held, change, words):
    assert words in live.answer({"report": held, "row": 0} | change)["error"]


def test_old_reports_are_let_go(held):
    assert "archive" in live.answer({"report": held, "row": 0})
    entries = kernelscope.analyze(SOURCE, "Turks", "-DN=1").entries
    for size in range(1, 65):
        live.hold(kernelscope.Report(entries, kernelscope.Launch(size)))
    gc.collect()
    assert "Run the cell again" in live.answer({"report": held, "row": 0})["error"]


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    with jupyterlab(browser, tmp_path_factory.mktemp("live"), viewport={"width": 1400, "height": 6000}) as lab:
        write_notebook(lab.folder / "live.ipynb", SETUP, CELL, CELL.replace("--name", "--static --name"), "r")
        lab.open("live.ipynb")
        lab.command("notebook:run-all-cells")
        expect(lab.page.locator(".ks-frame")).to_have_count(3)
        yield lab


def cell(lab, number):
    return lab.page.locator(".jp-Cell").nth(number)


def row(within, index):
    return within.locator(f'.ks-statistics tr[data-row="{index}"] td').first


def outputs(lab):
    return lab.page.evaluate("() => jupyterapp.shell.currentWidget.model.toJSON().cells.map((each) => each.outputs)")


@pytest.mark.slow
@pytest.mark.parametrize("number", [1, 2, 3], ids=["controls", "static", "value"])
def test_any_listing_and_any_diff_load_on_demand_and_are_not_saved(lab, number):
    before, shown = outputs(lab), cell(lab, number)
    row(shown, 1).click()
    shown.get_by_role("tab", name="LLVM IR").click()
    shown.get_by_placeholder("Search").fill("define")
    expect(shown.locator(".ks-cursor")).to_contain_text("@first")
    row(shown, 4).click(modifiers=["Shift"])
    expect(shown.locator(".ks-diff")).to_contain_text("added")
    expect(shown.locator(".ks-diff th.ks-text")).to_have_text(["first on Turks, N=2", "second on Turks, N=2"])
    expect(lab.page.locator(".jp-mod-multiSelected")).to_have_count(0)
    shown.get_by_label("Compare with").select_option("0")
    expect(shown.locator(".ks-diff")).to_contain_text("first on Turks, N=1")
    assert outputs(lab) == before


@pytest.mark.slow
def test_jupyterlab_gets_the_keys_that_the_explorer_does_not_use(lab):
    page, shown = lab.page, cell(lab, 1)
    row(shown, 5).click()
    shown.get_by_role("tab", name="ISA").click()
    shown.locator('.ks-listing [data-index="2"]').click()
    page.keyboard.press("ArrowDown")
    expect(shown.locator(".ks-cursor")).to_have_attribute("data-index", "3")
    page.keyboard.press("Control+s")
    page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")
    assert nbformat.read(lab.folder / "live.ipynb", 4).cells[1].outputs
    shown.get_by_label("Listing").press("x")
    shown.get_by_placeholder("Search").press_sequentially("add")
    expect(shown.get_by_placeholder("Search")).to_have_value("add")
    expect(page.locator(".jp-Cell")).to_have_count(4)
    assert page.evaluate("jupyterapp.shell.currentWidget.content.activeCellIndex") == 1
    page.evaluate("jupyterapp.shell.currentWidget.model.dirty = true")
    page.keyboard.press("Control+s")
    page.wait_for_function("!jupyterapp.shell.currentWidget.model.dirty")


@pytest.mark.slow
def test_a_change_through_the_controls_keeps_the_row_tab_and_line(lab):
    shown = cell(lab, 1)
    row(shown, 4).click()
    shown.get_by_role("tab", name="ISA").click()
    shown.locator(".ks-source .ks-row", has_text="sum +=").click()
    shown.get_by_role("tab", name="Live registers").click()
    shown.get_by_label("Work-group").select_option(label="64")
    expect(shown.locator(".ks-facts")).to_contain_text("of 64")
    expect(shown.get_by_label("Listing").locator("option:checked")).to_have_text("second on Turks, N=2")
    expect(shown.get_by_role("tab", selected=True)).to_have_text("Live registers")
    expect(shown.locator(".ks-source .ks-linked")).to_contain_text("sum +=")


@pytest.mark.slow
def test_once_the_kernel_is_gone_it_says_what_to_do(lab):
    shown = cell(lab, 2)
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    before = outputs(lab)
    row(shown, 2).click()
    expect(shown.locator(".ks-notice:visible")).to_contain_text("gone. Run the cell again")
    lab.page.evaluate("async () => { await jupyterapp.shell.currentWidget.sessionContext.shutdown() }")
    shown.get_by_label("Compare with").select_option("0")
    expect(shown.locator(".ks-diff")).to_contain_text("not running")
    assert outputs(lab) == before
