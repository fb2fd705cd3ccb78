"""Every form in which kernelscope shows a listing can be imported again."""

import html
import re

import pytest
from lab import new_page
from samples import ROOT

import kernelscope
from kernelscope.ui.cli import main
from kernelscope.views import terminal
from kernelscope.views.plain import plain_listings

SOURCE = """kernel void sums(global float *x, int n) {
    float table[64];
    #pragma nounroll
    for (int i = 0; i < n; i++) table[i & 63] = x[i];
    x[get_global_id(0)] = table[n & 63];
}"""
DEVICES = ["sm_61", "H100", "gfx1100"]
COUNTS = ["vgprs", "alu", "fetch", "write", "spill_stores"]


@pytest.fixture(scope="module")
def built():
    return {row.device: row for row in kernelscope.analyze(SOURCE, [*DEVICES, "Turks"]).rows}


def shown(form, row, capsys):
    if form == "assembly":
        return row.listing.assembly
    if form == "untrusted notebook":
        [page] = plain_listings([row], 100_000, None)
        return html.unescape(re.sub(r"<[^>]*>", "", page))
    if form == "value":
        terminal.print_listing(row.listing)
    else:
        terminal.print_whole_listing(row.title, row.listing)
    return capsys.readouterr().out


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("form", ["assembly", "--isa", "value", "untrusted notebook"])
def test_a_listing_comes_back_with_its_code_and_counts(built, form, device, capsys):
    fresh = built[device].listing
    (row,) = kernelscope.import_text(shown(form, built[device], capsys)).rows
    code = [[(each.text, each.target, each.scratch) for each in listing.code] for listing in (row.listing, fresh)]
    assert code[0] == code[1]
    assert [getattr(row.listing.figures, name) for name in COUNTS] == [getattr(fresh.figures, name) for name in COUNTS]
    assert row.kernel == "sums"
    assert row.build.device.llvm_cpu == built[device].build.device.llvm_cpu
    assert not row.listing.partial


def test_what_the_copy_button_copies_comes_back(browser):
    report, page = kernelscope.analyze(SOURCE, "H100"), new_page(browser, offline=True)
    clipboard = "{writeText: (text) => window.copied = text}"
    page.evaluate(f"void Object.defineProperty(navigator, 'clipboard', {{value: {clipboard}}})")
    page.set_content(str(report.to_html()))
    page.get_by_role("button", name="Copy", exact=True).click()
    listings = kernelscope.import_text(page.evaluate("window.copied")).rows[0].listing, report.rows[0].listing
    page.close()
    copied, fresh = ([(each.text, each.target, each.scratch) for each in listing.code] for listing in listings)
    assert copied == fresh


def test_sass_gives_the_size_of_its_stack(built):
    assert kernelscope.import_text(built["H100"].listing.assembly).stats.scratch_bytes[0] == 256


def test_instructions_alone_are_counted_but_their_branches_are_lost(built):
    fresh = built["H100"].listing
    imported = kernelscope.import_text("\n".join(fresh.instructions.text)).rows[0].listing
    assert (imported.figures.alu, imported.partial) == (fresh.figures.alu, True)
    assert "where some of its branches go" in " ".join(imported.notes)


def test_a_listing_with_a_line_missing_is_partial(built, capsys):
    lines = shown("--isa", built["H100"], capsys).split("\n")
    assert "partial" in kernelscope.import_text("\n".join(lines[:3] + lines[4:])).stats.message[0]


def test_a_printed_terascale_listing_is_refused_with_the_way_to_import_it(built, capsys):
    with pytest.raises(kernelscope.ArgumentError, match="Import its `assembly`"):
        kernelscope.import_text(shown("--isa", built["Turks"], capsys))


@pytest.mark.parametrize("flags", [["--isa"], ["--format", "csv"]], ids=" ".join)
def test_the_commands_whole_output_gives_a_row_for_each_build(flags, capsys):
    path, devices = ROOT / "tests" / "cases" / "three_kernels.cl", "H100,gfx1100,Turks"
    main(["analyze", str(path), "-d", devices, *flags])
    imported, fresh = kernelscope.import_text(capsys.readouterr().out), kernelscope.analyze(path, devices)
    columns = ["kernel", "device", *COUNTS, "scratch_bytes", "lds_bytes", "code_bytes", "waves"]
    assert sorted(imported.stats[columns].to_numpy().tolist()) == sorted(fresh.stats[columns].to_numpy().tolist())
    assert set(imported.stats.compiler) == {"kernelscope (imported)"}
    assert {row.device for row in imported.rows if row.has_code} == ({"H100", "gfx1100"} if "--isa" in flags else set())


@pytest.mark.parametrize("columns", ["60", "100", None])
def test_a_sweeps_tables_are_put_together_at_any_width(columns, capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    if columns:
        monkeypatch.setenv("FORCE_COLOR", "1")
        monkeypatch.setenv("COLUMNS", columns)
    path, devices = ROOT / "tests" / "cases" / "pressure.cl", "Turks,gfx1100"
    main(["analyze", str(path), "-d", devices, "--sweep", "N=4,80", "--global-size", "4096"])
    imported = kernelscope.import_text(capsys.readouterr().out).stats
    fresh = kernelscope.analyze(path, devices, sweep={"N": [4, 80]}).stats
    names = ["device", *COUNTS, "scratch_bytes", "lds_bytes", "code_bytes", "work_group_size", "max_lds_bytes"]
    assert sorted(imported[names].to_numpy().tolist()) == sorted(fresh[names].to_numpy().tolist())


def test_what_one_files_rows_share_is_not_given_to_anothers(tmp_path, capsys):
    for name, attribute in (("free", ""), ("fixed", "__attribute__((reqd_work_group_size(64, 1, 1)))")):
        (tmp_path / f"{name}.cl").write_text(f"{attribute} kernel void {name}(global int *x) {{ *x = 1; }}")
    main(["analyze", str(tmp_path / "free.cl"), str(tmp_path / "fixed.cl"), "-d", "Turks"])
    stats = kernelscope.import_text(capsys.readouterr().out).stats
    assert dict(zip(stats.kernel, stats.required_x.fillna(0), strict=True)) == {"free": 0, "fixed": 64}
