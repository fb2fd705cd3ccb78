import csv
import io
import json

import pytest
from samples import CASES

import kernelscope
from kernelscope.ui.cli import main

THREE = str(CASES / "three_kernels.cl")


@pytest.fixture
def command(capsys, monkeypatch):
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def run(*words):
        status = main([str(word) for word in words])
        return status, *capsys.readouterr()

    return run


def test_the_table_names_the_kernel_with_scratch_and_the_compiler(command):
    status, out, _ = command("analyze", THREE)
    rows = [line.split()[:3] for line in out.splitlines()]
    assert status == 0
    assert ["expand", "Turks", "scratch"] in rows
    assert ["push_back", "Cypress", "ok"] in rows
    assert "LLVM 2" in out


def test_a_narrow_terminal_loses_no_column(command, monkeypatch):
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "60")
    _, out, _ = command("analyze", THREE)
    assert all(text in out for text in ("Scratch regs", "Max LDS B", "32768", "4096"))


def test_isa_flags_as_many_accesses_as_the_listing_has(command):
    _, out, _ = command("analyze", THREE, "--isa")
    report = kernelscope.analyze(CASES / "three_kernels.cl")
    flagged = sum(report.listing("expand", device).instructions.scratch.count() for device in ("Turks", "Cypress"))
    assert out.count("<-- array") == flagged > 0


def test_json_is_the_rows_of_stats_with_null_for_what_is_missing(command):
    rows = json.loads(command("analyze", THREE, "--format", "json")[1])
    stats = kernelscope.analyze(CASES / "three_kernels.cl").stats
    assert list(rows[0]) == [*stats.columns, "findings"]
    assert [row["vgprs"] for row in rows] == list(stats.vgprs)
    assert rows[0]["sgprs"] is None


def test_csv_keeps_a_formula_as_text_and_a_number_as_a_number(command):
    out = command("analyze", THREE, "-d", "Turks", "-k", "initialize", "--sweep", "X==A1,-1.5", "--format", "csv")[1]
    rows = list(csv.DictReader(io.StringIO(out)))
    assert [row["X"] for row in rows] == ["'=A1", "-1.5"]
    assert rows[0]["sgprs"] == ""


def test_a_broken_file_fails_the_run_but_not_the_other_files(command, tmp_path):
    (tmp_path / "bad.cl").write_text("kernel void f() { oops; }")
    status, out, err = command("analyze", tmp_path / "bad.cl", THREE, "--format", "json")
    assert status == 1
    assert "bad.cl:1:" in err
    assert {row["file"] for row in json.loads(out)} == {"three_kernels.cl"}


def test_a_failed_row_and_a_warning_are_printed_and_the_status_is_1(command, tmp_path):
    (tmp_path / "k.cl").write_text("#warning [red]look\n#if N\n#error no\n#endif\nkernel void f() {}")
    status, out, _ = command("analyze", tmp_path / "k.cl", "-d", "Turks", "--sweep", "N=0,1", "-o", "-cl-mad-enable")
    assert status == 1
    assert all(text in out for text in ("k.cl:3:2: error: no", "[red]look", "options: -cl-mad-enable"))


def test_a_failed_requirement_is_status_1_and_the_rows_are_still_printed(command):
    status, out, err = command("analyze", THREE, "--require", "scratch_bytes == 0", "--format", "json")
    assert (status, len(json.loads(out))) == (1, 6)
    assert "expand" in err


def test_save_writes_a_report_that_loads(command, tmp_path):
    command("analyze", THREE, "--save", tmp_path / "saved")
    assert len(kernelscope.load(tmp_path / "saved").stats) == 6


@pytest.mark.parametrize("words", [["missing.cl"], [THREE, "-d", "Turk"], [THREE, "--isa", "--format", "csv"]])
def test_bad_usage_is_status_2_with_nothing_on_standard_output(command, words):
    status, out, err = command("analyze", *words)
    assert (status, out) == (2, "")
    assert err.startswith("kernelscope: ")


def test_devices_lists_the_catalogue_or_part_of_it(command):
    assert "Turks" in command("devices")[1]
    assert [card["codename"] for card in json.loads(command("devices", "hd 5870", "--format", "json")[1])] == [
        "Cypress"
    ]
