import json

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from nbformat.v4 import new_code_cell, new_notebook, new_output

from kernelscope import analyze
from kernelscope.formats.saved import record
from kernelscope.formats.saved.record import MIME_TYPE
from kernelscope.ui.cli import main

KERNEL = "kernel void f(global float *x) { x[0] = F(x[1]); }"
CELLS = (
    "%clkernel_defaults --devices Turks --static",
    "%%clheader f.h\n#define F cos",
    f'%%clkernel --require "scratch_bytes == 0"\n#include "f.h"\n{KERNEL}',
    "%clkernel f.cl -DF=exp",
    f"%%clkernel -DF={{function}}\n{KERNEL}",
    "import kernelscope as ks, pathlib\ndisplay(ks.analyze(pathlib.Path('f.cl'), 'Cayman', sweep={'F': ['sin', 'x']}))",
)


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    """A notebook that was run in its own folder, and is checked from another."""
    (tmp_path / "f.cl").write_text(KERNEL)
    shell = InteractiveShell.instance()
    shell.extension_manager.reload_extension("kernelscope")
    shell.user_ns["function"] = "log"
    cells = []
    with monkeypatch.context() as patch:
        patch.chdir(tmp_path)
        for source in CELLS:
            with capture_output() as captured:
                shell.run_cell(source).raise_error()
            cells.append(new_code_cell(source, outputs=[new_output("display_data", o.data) for o in captured.outputs]))
    InteractiveShell.clear_instance()
    nbformat.write(new_notebook(cells=cells), tmp_path / "n.ipynb")
    return tmp_path / "n.ipynb"


def edit(path, number, old, new):
    notebook = nbformat.read(path, 4)
    assert old in notebook.cells[number - 1].source
    notebook.cells[number - 1].source = notebook.cells[number - 1].source.replace(old, new)
    nbformat.write(notebook, path)


def check(path, capsys, *more):
    status = main(["check", str(path), *more])
    return status, capsys.readouterr().out


def test_an_unchanged_notebook_passes_and_is_left_alone(notebook, capsys):
    before = notebook.read_bytes()
    status, printed = check(notebook, capsys)
    assert (status, printed.count("every figure is the same")) == (0, 4)
    assert notebook.read_bytes() == before
    assert str(notebook.parent) not in before.decode()


@pytest.mark.parametrize(
    ("number", "old", "new", "cell", "cause"),
    [
        (2, "cos", "native_cos", 3, "source: "),
        (4, "exp", "native_exp", 4, "options: -DF=exp -> -DF=native_exp"),
        (5, "F(x[1])", "F(F(x[1]))", 5, "source: "),
    ],
)
def test_an_edit_since_the_last_run_is_drift(notebook, capsys, number, old, new, cell, cause):
    edit(notebook, number, old, new)
    status, printed = check(notebook, capsys)
    assert (status, printed.count("drifted")) == (1, 1)
    section = printed.split(f"cell {cell}: ")[1].split(", cell ")[0]
    assert "f on Turks: alu " in section
    assert cause in section
    assert "toolchain: unchanged" in section


def test_drift_comes_with_the_toolchain_difference(notebook, capsys):
    saved = nbformat.read(notebook, 4)
    data = saved.cells[2].outputs[-1].data
    record = json.loads(data[MIME_TYPE])
    record["table"]["columns"] |= {"vgprs": [62], "compiler": ["LLVM 19.1.7"]}
    data[MIME_TYPE] = json.dumps(record)
    nbformat.write(saved, notebook)
    status, printed = check(notebook, capsys)
    assert status == 1
    assert "1 figure drifted\n  f on Turks: vgprs 62 -> " in printed
    assert "toolchain: LLVM 19.1.7 -> LLVM 22" in printed


def test_an_unmet_requirement_fails_the_check(notebook, capsys):
    assert check(notebook, capsys, "--require", "alu < 5")[0] == 1
    edit(notebook, 3, "== 0", "> 0")
    status, printed = check(notebook, capsys)
    assert (status, printed.count("do not meet")) == (1, 1)


def test_a_notebook_without_outputs_does_not_pass(tmp_path, capsys):
    for source, complaint in ((f"%%clkernel -DF=cos\n{KERNEL}", "no saved result"), ("1 + 1", "nothing was checked")):
        nbformat.write(new_notebook(cells=[new_code_cell(source)]), tmp_path / "n.ipynb")
        status, printed = check(tmp_path / "n.ipynb", capsys)
        assert status == 1
        assert complaint in printed


@pytest.mark.parametrize("content", ["", "[]", '{"cells": 3, "nbformat": 4}', '{"cells": [{}], "nbformat": 4'])
def test_a_file_that_is_no_notebook_is_bad_usage(tmp_path, capsys, content):
    (tmp_path / "n.ipynb").write_text(content)
    assert main(["check", str(tmp_path / "n.ipynb")]) == 2
    assert "n.ipynb is not a whole Jupyter notebook" in capsys.readouterr().err


def test_a_large_record_is_compressed_and_then_sampled(tmp_path, capsys, monkeypatch):
    report = analyze(KERNEL.replace("x[1]", "x[N] * N"), "Turks", "-DF=", {"N": range(1, 13)})
    monkeypatch.setattr(record, "_PLAIN_BYTES", 0)
    whole = record.record_of(report)
    monkeypatch.setattr(record, "_MAX_BYTES", 0)
    sample = record.record_of(report)
    assert len(sample[MIME_TYPE]) < len(whole[MIME_TYPE]) < len(json.dumps(record.fields_of(whole[MIME_TYPE])))
    cells = [new_code_cell("report", outputs=[new_output("display_data", data)]) for data in (whole, sample)]
    nbformat.write(new_notebook(cells=cells), tmp_path / "n.ipynb")
    assert main(["check", str(tmp_path / "n.ipynb")]) == 0
    printed = capsys.readouterr().out
    assert "the same in 12 rows" in printed
    assert "the same in 1 row, a sample of the 12" in printed
