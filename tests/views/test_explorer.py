"""The script, on the HTML file that the command line exports, in a browser with no network."""

import numpy as np
import pytest
from lab import new_page
from msgspec import structs
from playwright.sync_api import expect
from samples import CASES

import kernelscope
from kernelscope.api.report import Report
from kernelscope.records.builds import Outcome
from kernelscope.records.listing import Listing
from kernelscope.views.document.html import as_html
from kernelscope.views.simulation import simulation_blocks


@pytest.fixture(scope="module")
def three():
    return kernelscope.analyze(CASES / "three_kernels.cl")


@pytest.fixture(scope="module")
def blank(browser):
    page = new_page(browser, offline=True)
    yield page
    page.close()


@pytest.fixture
def show(blank):
    """Shows HTML, and fails the test if its script raises or it asks for anything."""
    problems = []

    def note(problem):
        problems.append(problem)

    def show(html):
        blank.set_content(str(html))
        blank.wait_for_selector(".ks-listing .ks-row")
        return blank

    for event in ("pageerror", "requestfailed"):
        blank.on(event, note)
    yield show
    for event in ("pageerror", "requestfailed"):
        blank.remove_listener(event, note)
    assert problems == []


def cursor(page):
    return int(page.locator(".ks-cursor").get_attribute("data-index"))


def tab(page, title):
    page.get_by_role("tab", name=title).click()


def test_source_and_isa_are_linked_both_ways(show, three):
    page, code = show(three.to_html()), three.listing("expand", "Turks").code
    page.locator(".ks-source .ks-row", has_text="found[queue").click()
    assert code[cursor(page)].line == 18
    page.get_by_role("button", name="Next array access").click()
    assert code[cursor(page)].scratch == "array"
    expect(page.locator(".ks-source .ks-linked .ks-place")).to_have_text(str(code[cursor(page)].line))


def test_search_steps_through_matches_and_opcodes_explain_themselves(show, three):
    page, listing = show(three.to_html()), three.listing("expand", "Turks")
    matches = [index for index, each in enumerate(listing.code) if "VTX_READ" in each.text]
    page.get_by_placeholder("Search").fill("vtx_read")
    page.get_by_placeholder("Search").press("Enter")
    assert cursor(page) == matches[1]
    meaning = listing.opcodes[listing.code[matches[1]].opcode].meaning
    assert meaning in page.locator(".ks-cursor .ks-opcode").get_attribute("title")


def test_a_branch_goes_to_its_target(show, three):
    page, code = show(three.to_html()), three.listing("expand", "Turks").code
    page.get_by_placeholder("Search").fill("END_LOOP")
    branch = cursor(page)
    page.locator(".ks-cursor .ks-jump").click()
    assert cursor(page) == code[branch].target < branch


def test_the_tabs_show_the_ir_loops_the_peak_occupancy_and_the_mix(show, three):
    page = show(three.to_html())
    tab(page, "LLVM IR")
    page.get_by_placeholder("Search").fill("define")
    expect(page.locator(".ks-cursor")).to_contain_text("@expand")
    tab(page, "Control flow")
    expect(page.locator(".ks-heading")).to_have_count(2)
    loop = page.locator(".ks-node", has=page.locator(".ks-heading")).first
    start = int(loop.get_attribute("data-instruction"))
    loop.click()
    assert cursor(page) == start
    tab(page, "Live registers")
    peak = page.locator(".ks-drawn b").first.inner_text().split()[2]
    page.get_by_text("Go to the peak").click()
    expect(page.locator(".ks-cursor .ks-live")).to_have_text(peak)
    tab(page, "Occupancy")
    page.wait_for_function("document.querySelector('.ks-drawn img').naturalWidth > 0")
    tab(page, "Instruction mix")
    expect(page.locator(".ks-drawn")).to_contain_text(f"{len(three.listing('expand', 'Turks').code)} instructions")


@pytest.mark.parametrize(("device", "linked", "store"), [("gfx1100", "ISA", "store"), ("H100", "PTX", "st.local")])
def test_every_tab_draws_for_other_families(show, device, linked, store):
    report = kernelscope.analyze(CASES / "three_kernels.cl", device, kernels="expand")
    page = show(report.to_html())
    titles = page.get_by_role("tab").all_inner_texts()
    assert set(titles) >= {*report.listing("expand", device).stages, "Occupancy", "Live registers", "Control flow"}
    for title in titles:
        tab(page, title)
        assert page.locator(".ks-fault").count() == 0
    tab(page, linked)
    page.locator(".ks-source .ks-row", has_text="queue[count++]").click()
    expect(page.locator(".ks-listing .ks-linked", has_text=store)).to_be_visible()


def test_the_table_sorts_and_a_row_opens_its_listing(show, three):
    page = show(three.to_html())
    for _ in range(2):
        page.get_by_role("columnheader", name="ALU", exact=True).click()
    page.locator(".ks-statistics tbody tr").first.click()
    expect(page.get_by_label("Listing").locator("option:checked")).to_have_text("initialize on Turks")


def test_fifty_thousand_instructions_need_few_elements_and_all_can_be_reached(show, three):
    listing = three.listing("initialize", "Turks")
    body = [each for each in listing.code if each.falls_through]
    code = (*(body * 50_000)[:49_999], listing.code[-1])
    long = Listing(listing.signature, listing.figures, code, listing.opcodes, listing.residency)
    entry = three.entries[0]
    entry = structs.replace(entry, result=structs.replace(entry.result, outcomes=(Outcome.of(long),)))
    html = Report([entry]).to_html()
    assert len(html) < 2_000_000
    page = show(html)
    page.locator(".ks-listing .ks-scroller").evaluate("node => { node.scrollTop = node.scrollHeight }")
    expect(page.locator('.ks-listing [data-index="49999"]')).to_be_in_viewport()
    assert page.locator(".ks-row").count() < 150


def test_a_simulation_opens_on_its_hottest_line(show):
    source = """kernel void sum(global int *x, int n) {
        int total = 0;
        #pragma unroll 1
        for (int i = 0; i < n; i++) total += x[i] * i;
        x[64 + get_global_id(0)] = total;
    }"""
    run = kernelscope.analyze(source, "Turks").simulate("sum", "Turks", {"x": np.ones(128, np.int32), "n": 37}, 64)
    page = show(as_html(simulation_blocks(run)))
    expect(page.locator(".ks-cursor .ks-heat")).to_have_text("37")
    expect(page.locator(".ks-source .ks-linked")).to_contain_text("total +=")
    expect(page.locator(".ks-abreast tr", has_text="line 4").first).to_contain_text("37")
