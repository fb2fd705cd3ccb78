"""The script, on the HTML file that the command line exports, in a browser with no network."""

import random
import re
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from bs4 import BeautifulSoup
from lab import new_page
from msgspec import structs
from playwright.sync_api import expect
from samples import CASES

import kernelscope
from kernelscope.api.report import Report
from kernelscope.records.builds import Outcome
from kernelscope.records.listing import Listing
from kernelscope.records.provenance import source_hash
from kernelscope.records.variants import Variant
from kernelscope.studies.findings.table import findings_of
from kernelscope.views.display import bundles
from kernelscope.views.document.html import as_html
from kernelscope.views.explorer.files import FileReader
from kernelscope.views.explorer.packing import Packer, encoded
from kernelscope.views.markup import _joined
from kernelscope.views.panels import explorer
from kernelscope.views.simulation import simulation_blocks
from kernelscope.views.tabs import time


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
    page.get_by_placeholder("Search").press_sequentially("vtx_read")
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


def test_a_table_that_goes_on_out_of_view_says_so(show, three):
    expect(show(three.to_html()).get_by_role("button", name="More rows")).to_have_count(0)
    source = "kernel void f(global int *x) { *x = N; }"
    page = show(kernelscope.analyze(source, "Turks", sweep={"N": range(16)}).to_html())
    rows = page.locator(".ks-statistics tbody tr")
    expect(rows.last).not_to_be_in_viewport()
    page.get_by_role("button", name="More rows").click()
    expect(rows.last).to_be_in_viewport()
    page.get_by_role("button", name="First rows").click()
    expect(rows.last).not_to_be_in_viewport()
    page.locator(".ks-statistics").evaluate("box => { box.style.width = '400px' }")
    page.get_by_role("button", name="More columns").click()
    page.wait_for_function("document.querySelector('.ks-statistics').scrollLeft > 0")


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


SWEPT = """kernel void f(global float *out, global const float *in) {
    float acc[N]; int id = get_global_id(0);
    for (int i = 0; i < N; i++) acc[i] = in[id + i * 1024];
    for (int t = 0; t < M; t++) for (int i = 0; i < N; i++) acc[i] = mad(acc[i], in[t], acc[(i + 1) % N]);
    for (int i = 0; i < N; i++) out[id + i * 1024] = acc[i]; }"""


def opened(page):
    return page.get_by_label("Listing").locator("option:checked")


def row(page, index):
    return page.locator(f'.ks-statistics tr[data-row="{index}"] td').first


def test_the_script_unpacks_what_python_packed(blank):
    chance = random.Random(0)
    words = ["".join(chance.choices('abc "\\é€𝄞0123', k=chance.randrange(1, 300))) for _ in range(500)]
    values = [None, "x" * 70_000, *(chance.choices(words, k=800) for _ in range(4)), [chance.random() for _ in words]]
    packer = Packer()
    numbers = [packer.add(encoded(value)) for value in values]
    script = f"([data, numbers]) => {{ {_joined(('archive.js',))}; const it = new Archive(data); "
    assert blank.evaluate(script + "return numbers.map((n) => it.read(n)) }", [packer.finish(), numbers]) == values


@pytest.mark.slow
def test_a_page_holds_all_sixty_listings_of_a_sweep(show):
    report = kernelscope.analyze(SWEPT, "Turks", sweep={"N": range(2, 26, 2), "M": [1, 2, 3, 4, 8]})
    page = show(bundles(report)[0]["text/html"])
    for each in report.rows:
        page.get_by_label("Listing").select_option(str(each.index))
        height = f"height: {18 * len(each.listing.code)}px;"
        expect(page.locator(".ks-listing .ks-scroller > div")).to_have_attribute("style", height)


@pytest.fixture(scope="module")
def cliff():
    source = "#if N == 3\n#error <i>three</i>\n#endif\n" + (CASES / "pressure.cl").read_text()
    return kernelscope.analyze(source, "Turks", sweep={"N": [2, 3, 4, 8, 16, 24, 32, 80, 84, 88]})


def test_what_findings_and_verdicts_name_comes_first_and_a_missing_listing_says_why(show, cliff, monkeypatch):
    named = {each.result.index for each in findings_of(cliff) if each.note.code == "cliff"}
    assert 7 in named  # N=80, where it starts to spill
    monkeypatch.setattr(explorer, "_IN_FILE", replace(explorer._IN_FILE, listings=6))
    page = show(cliff.to_html())
    for index in (0, 6, 7, 9):  # the baseline and fastest, both ends of the cliff, and the worst
        row(page, index).click()
        expect(opened(page)).to_contain_text(cliff.rows[index].title)
        expect(page.locator(".ks-listing")).to_be_visible()
    row(page, 3).click()
    expect(page.locator(".ks-notice")).to_contain_text(re.compile("no room.*JupyterLab.*narrow --kernel"))
    expect(page.locator(".ks-listing")).to_have_count(0)


def test_a_failed_row_and_a_diff_with_no_kernel_say_why(show, cliff):
    page = show(cliff.to_html())
    row(page, 1).click()
    expect(page.locator(".ks-notice")).to_contain_text("error: <i>three</i>")
    row(page, 0).click()
    row(page, 2).click(modifiers=["Shift"])
    expect(page.locator(".ks-diff")).to_contain_text("cannot ask a Python kernel")
    expect(opened(page)).to_contain_text("N=2")
    page.get_by_label("Compare with").select_option("")
    expect(page.locator(".ks-listing")).to_be_visible()


def test_a_click_brings_a_folded_and_distant_explorer_into_view(show, three):
    page = show(three.to_html())
    fold = """(node) => {
        const fold = Object.assign(document.createElement("details"), { style: "margin-top: 4000px" });
        node.replaceWith(fold);
        fold.append(node);
    }"""
    page.locator(".ks-explorer").evaluate(fold)
    row(page, 0).click()
    expect(page.locator(".ks-listing")).to_be_in_viewport(ratio=0.9)


def test_the_picker_has_every_row_of_a_long_sweep(show, three, monkeypatch):
    monkeypatch.setattr(explorer, "_IN_FILE", replace(explorer._IN_FILE, characters=1))
    entries = [structs.replace(three.entries[0], variant=Variant((("N", n),))) for n in range(20)]
    expect(show(Report(entries).to_html()).get_by_label("Listing").locator("option")).to_have_count(60)


@pytest.fixture
def program(tmp_path):
    """Each file has one constant, and two have one name."""
    files = {
        "lib/outer.h": '#include "deep/util.h"\nfloat outer(float x) {\n    return deep(x) * x + 3.5f;\n}',
        "lib/deep/util.h": '#include "../../util.h"\nfloat deep(float x) {\n    return up(x) * x + 5.5f; // <b>\n}',
        "util.h": "#define UNUSED 1\nfloat up(float x) {\n    return x * x + 7.5f;\n}",
        "part.cl": "\nfloat part(float x) {\n    return x * x + 9.5f;\n}",
        "main.cl": '#include "outer.h"\n#include "cell.h"\nkernel void k(global float *x) {\n'
        "    x[0] = outer(x[0]);\n    x[9] = part(x[9]);\n    x[20] = cell(x[20]);\n}",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    headers = {"cell.h": "\nfloat cell(float x) {\n    return x * x + 11.5f;\n}"}
    paths = [tmp_path / "part.cl", tmp_path / "main.cl"]
    return lambda devices: kernelscope.analyze(paths, devices, [f"-I{tmp_path / 'lib'}"], headers=headers)


@pytest.mark.parametrize("devices", ["gfx1100", pytest.param("Turks,H100", marks=pytest.mark.slow)])
def test_the_lines_of_headers_and_other_files_are_linked_both_ways(show, program, tmp_path, devices):
    program(devices).save(tmp_path / "saved")
    report = kernelscope.load(tmp_path / "saved")
    page = show(report.to_html())
    for each in report.rows:
        page.get_by_label("Listing").select_option(str(each.index))
        files, found = page.get_by_label("File"), {}
        for number in range(1, 6):
            files.select_option(index=number)
            line = page.locator(".ks-source .ks-row", has_text="return")
            constant = re.search(r"[\d.]+(?=f;)", line.inner_text())[0]
            line.click()
            frames = each.listing.code[cursor(page)].frames
            found[constant] = {frame.file for frame in frames if frame.line == 3}
        wanted = {"3.5": "outer.h", "5.5": "deep/util.h", "7.5": "deep/../../util.h", "9.5": "part.cl"}
        assert all(name in found[constant] for constant, name in (wanted | {"11.5": "cell.h"}).items())
        files.select_option(index=0)
        page.locator(".ks-source .ks-row", has_text="cell(x").click()
        page.locator(".ks-listing .ks-row", has_text="cell.h:3").first.click()
        expect(page.locator(".ks-source .ks-linked")).to_contain_text("11.5f")
        page.locator(".ks-source .ks-toolbar").get_by_text("line 6").click()
        expect(page.locator(".ks-source .ks-linked")).to_contain_text("cell(x[20])")


def test_an_included_file_is_shown_only_as_it_was_built_and_where_the_report_may_read(program, tmp_path):
    def texts(entry):
        files, _ = FileReader().files_of(Report([entry]).rows[0])
        return " ".join(file.text + file.absence for file in files)

    (entry,) = program("Turks").entries
    (tmp_path / "private").write_text("password")
    includes = (str(tmp_path / "private"),)
    result = structs.replace(entry.result, includes=includes, source_hash=source_hash(entry.build.source, includes))
    given = texts(structs.replace(entry, result=result, confined_to=str(tmp_path / "lib")))
    assert "password" not in given
    assert "may read only source files" in given
    assert "7.5f" in texts(entry)
    (tmp_path / "util.h").write_text("// edited")
    assert "edited" not in texts(entry)
    assert "has changed" in texts(entry)
    (tmp_path / "util.h").unlink()
    assert all(words in texts(entry) for words in ("util.h is not where it was", "9.5f", "11.5f"))


@pytest.fixture(scope="module")
def fir():
    return kernelscope.analyze(CASES / "findings" / "fir.cl", "Turks,gfx1100,H100", "-DN=72")


def test_labels_add_up_to_the_table_and_lead_to_what_they_count(show, fir):
    page = show(fir.to_html())
    for each in fir.rows:
        page.get_by_label("Listing").select_option(str(each.index))
        code, counts = each.listing.code, Counter()
        for text in page.locator(".ks-source .ks-flag").all_inner_texts():
            counts[text.split()[0]] += int(re.search(r"\d+", text)[0])
        assert counts == {"spill": each.figures["spill_stores"], "reload": each.figures["spill_loads"]}
        spills = [at for at, x in enumerate(code) if (x.line, x.scratch) == (12, "spill")]
        for spill in spills[:2]:
            page.locator(".ks-source .ks-row", has_text="mad(").locator('[data-label="spill"]').click()
            assert cursor(page) == spill
    page.locator(".ks-elsewhere", has_text="no source line").locator('[data-label="spill"]').click()
    assert cursor(page) == next(at for at, x in enumerate(code) if (x.line, x.scratch) == (None, "spill"))


def test_the_spill_finding_goes_to_its_lines_first_spill(show, fir):
    page = show(fir.to_html())
    link = page.locator('.ks-finding [data-flag="spill"]').first
    code, line = fir.rows[int(link.get_attribute("data-row"))].listing.code, int(link.get_attribute("data-line"))
    link.click()
    assert cursor(page) == next(at for at, x in enumerate(code) if (x.line, x.scratch) == (line, "spill"))


def test_the_bottleneck_is_a_row_of_the_time_tab(fir, three):
    cached = "kernel void f(global float *x, global const float *y) { x[get_global_id(0)] = y[get_local_id(0) * 64]; }"
    rows = [*fir.rows, *three.rows, *kernelscope.analyze(cached, "gfx1100").rows]
    assert {"scratch", "memory (cache)"} <= {each.estimate.bottleneck for each in rows}
    for each in rows:
        names = [name.text for name in BeautifulSoup(time.render(each), "html.parser").select("td > b:first-child")]
        assert each.estimate.bottleneck in names


def test_a_line_is_offered_only_where_a_click_finds_its_instructions(show, three):
    page = show(three.to_html())
    tab(page, "LLVM IR")
    expect(page.get_by_text("Click a line to find")).to_be_hidden()
    tab(page, "Control flow")
    page.locator(".ks-source .ks-row", has_text="found[queue").click()
    assert three.listing("expand", "Turks").code[cursor(page)].line == 18
