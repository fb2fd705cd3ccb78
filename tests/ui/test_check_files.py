import os
from pathlib import Path

import pytest
from gating import CLEAN, RACY, STRIDED, write
from saved_files import cell, record_fields, write_notebook

from kernelscope import analyze
from kernelscope.records.source import Source
from kernelscope.ui.cli import main

SOURCE = '// Größe der Blöcke, für alle Geräte\n#include "n.h"\n' + CLEAN.replace("1;", "N;")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture
def record(folder, monkeypatch):
    monkeypatch.chdir(folder)
    write({"k.cl": SOURCE, "n.h": "#define N 3\n"})
    return record_fields(analyze(Path("k.cl"), "Turks"))


@pytest.fixture
def check(capsys):
    def run(one, *more):
        return main(["check", str(write_notebook(Path("n.ipynb"), one)), *more]), capsys.readouterr().out

    return run


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_line_ends_and_encodings_are_no_difference(record, check, encoding):
    for name in ("k.cl", "n.h"):
        Path(name).write_bytes(Path(name).read_text("utf-8").replace("\n", "\r\n").encode(encoding))
    assert check(cell("report", record)) == (0, "n.ipynb, cell 1: every figure is the same in 1 row\n")


def test_a_result_of_a_file_that_has_changed_fails_and_one_that_is_gone_is_named(record, check):
    old = {name: value for name, value in record.items() if name != "files"}
    write({"k.cl": STRIDED})
    for each in (record, old):
        said = "n.ipynb, cell 1: k.cl on disk differs from the recorded source. Run the cell again.\n"
        assert check(cell("report", each)) == (1, said)
    Path("k.cl").unlink()
    for each in (record, old):
        assert check(cell("report", each)) == (0, "n.ipynb, cell 1: k.cl is gone, though no figure drifted\n")


@pytest.mark.slow
def test_a_file_that_is_built_afresh_is_named_and_judged_by_its_figures(record, check):
    write({"n.h": "#define N 3 // three\n"})
    status, out = check(cell("%clkernel k.cl -d Turks", record))
    assert status == 0
    assert "n.h on disk differs from the recorded source, though no figure drifted" in out
    assert "an included file on disk differs" in check(cell("report", record | {"files": None}))[1]
    write({"n.h": "#define N x[0] * x[1]\n"})
    status, out = check(cell("report", record))
    assert status == 1
    assert "n.h on disk differs from the recorded source, and " in out
    Path("n.h").unlink()
    assert "cell 1: n.h is gone, and " in check(cell("report", record))[1]
    assert "cannot be built again\n  n.h is gone" in check(cell("%clkernel k.cl -d Turks", record))[1]


def test_a_record_cannot_ask_about_a_file_that_it_may_not_read(record, check, tmp_path):
    (tmp_path / "there").write_text("1")
    os.mkfifo(tmp_path / "pipe.cl")

    def said(name, *more):
        files = [{"path": str(tmp_path / name), "digest": "0"}]
        return check(cell("report", record | {"files": files}), *more)[1].replace(f"{tmp_path / name}", "it")

    assert said("there") == said("absent") == said("nul\0").replace(f"{tmp_path / 'nul'} ", "it")
    assert "it was not compared" in said("there")
    assert "it on disk differs" in said("there", "--trust")
    assert "it is gone" in said("pipe.cl")


def test_the_gates_of_a_cell_and_of_the_command_hold(record, check):
    strided = record_fields(analyze(STRIDED, "Turks"))
    assert check(cell(f"%%clkernel -d Turks --fail-on uncoalesced\n{STRIDED}", strided))[0] == 1
    assert [check(cell("report", strided), "--fail-on", x)[0] for x in ("spill", "uncoalesced", "race")] == [0, 1, 2]


@pytest.mark.slow
def test_a_cells_gate_on_faults_holds_only_for_the_source_that_ran(record, check):
    line, mended = "%%clkernel -d Turks --sanitize --fail-on race\n", RACY.replace("127 - l", "l")
    ran = record_fields(analyze(Source.from_text(mended, "cell", 2), "Turks"))
    assert check(cell(line + mended, ran))[0] == 0
    status, out = check(cell(line + mended + "// edited", ran))
    assert status == 1
    assert "check runs no kernel, and the cell's result is out of date" in out
