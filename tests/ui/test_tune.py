import json
import shlex

import nbformat
import numpy as np
import pytest
from nbformat.v4 import new_code_cell, new_notebook, new_output
from samples import CASES

import kernelscope
from kernelscope.ui.cli import main

SUMS = CASES / "tuning" / "sums.cl"
FLAGS = "-d gfx1100 -DSTEP=4 -DFENCE=1 --global-size 128 --local-size 64 --arg n=64"
TERMS = np.random.default_rng(0).random((64, 128), np.float32)
EXPECTED = TERMS.sum(axis=0).reshape(-1, 2)[:, ::-1].ravel()


def command(capsys, flags):
    return main(["analyze", str(SUMS), *shlex.split(f"{FLAGS} {flags}")]), *capsys.readouterr()


def test_the_command_prints_the_winner_and_only_that_is_a_row(capsys, tmp_path):
    status, out, _ = command(capsys, f"--tune --sweep SKIP=0..9 --restrict 'SKIP < 2' --tune-to {tmp_path}/t4.json")
    assert status == 0
    assert "Tuning sums for gfx1100  [10 points, 2 allowed]  [2 builds]  [1 ruled out]" in out
    assert len(json.loads((tmp_path / "t4.json").read_text())["results"]) == 2
    _, out, _ = command(capsys, f"--tune --tune-from {tmp_path}/t4.json --format json")
    assert '"SKIP=0"' in out
    assert '"SKIP=1"' not in out


def test_the_command_fails_if_nothing_meets_the_reference(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    np.savez("data.npz", **{"in": TERMS})
    np.save("wrong.npy", EXPECTED + 1)
    status, _, error = command(capsys, "--tune SKIP=0,1 --data data.npz --reference wrong.npy")
    assert status == 1
    assert "No configuration passed on gfx1100: 2 differs" in error


def test_the_command_fails_if_one_card_has_no_winner(capsys):
    status, out, _ = command(capsys, "-d Turks --tune SKIP=0,1 --restrict \"device != 'Turks'\"")
    assert status == 1
    assert "No configuration is allowed on Turks" in out
    assert "gfx1100  SKIP=0" in out


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [("--tune", "nothing to tune"), ("--budget 5", "Add --tune"), ("--tune SKIP=0,1 --bisect", "cannot go with")],
)
def test_bad_usage(capsys, flags, complaint):
    status, _, error = command(capsys, flags)
    assert status == 2
    assert complaint in error


def test_a_cell_tunes_on_the_notebooks_arrays_and_can_be_checked(shell, tmp_path, capsys):
    shell.user_ns.update(terms=TERMS, expected=EXPECTED, kernelscope=kernelscope, SUMS=SUMS)
    launch = "{'sums': kernelscope.Launch(128, 64, dict(n=64))}"
    sources = [
        f"%%clkernel {FLAGS} --static --tune SKIP=1,0 --arg in=terms --reference expected -n t\n{SUMS.read_text()}",
        f"%%clkernel {FLAGS} --static --sweep SKIP=0..9 --restrict 'SKIP < 2' -n r\n{SUMS.read_text()}",
        f"display(kernelscope.analyze(SUMS, 'gfx1100', '-DSTEP=4 -DFENCE=1', [dict(SKIP=0)], launch={launch}))",
    ]
    cells = []
    for source in sources:
        shell.outputs.clear()
        shell.run_cell(source).raise_error()
        cells.append(new_code_cell(source, outputs=[new_output("display_data", x) for x in shell.outputs.values()]))
    assert shell.user_ns["t"].best() == {"SKIP": 0}
    assert shell.user_ns["r"].stats.SKIP.tolist() == [0, 1]
    assert "Tuning sums" in cells[0].outputs[0].data["text/html"]
    nbformat.write(new_notebook(cells=cells), tmp_path / "n.ipynb")
    assert main(["check", "n.ipynb"]) == 0
    assert capsys.readouterr().out.count("every figure is the same") == 3
