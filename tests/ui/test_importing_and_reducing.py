import json

import pytest
from samples import ROOT

import kernelscope
from kernelscope.ui.cli import main

SAMPLES = ROOT / "tests" / "formats" / "importers" / "samples"
BYTES = "kernel void secret(global char *x) {\n    x[0] = x[4] < 1; // <b>\n}\n"


def html(shell):
    return "".join(output.get("text/html", "") for output in shell.outputs.values())


def test_pasted_text_is_shown_and_bound(shell):
    shell.display_formatter.active_types = ["text/plain", "text/html"]
    shell.run_cell_magic("climport", '--devices "HD 5770" --name old', (SAMPLES / "branchy.isa").read_text())
    assert shell.user_ns["old"].stats.device.tolist() == ["HD 5770"]
    assert "MEM_SCRATCH_WRITE_ACK" in html(shell)


def test_a_mistake_in_a_pasted_table_has_the_cells_line(shell):
    with pytest.raises(kernelscope.ArgumentError, match="Line 3 has 'x'"):
        shell.run_cell_magic("climport", "", "Name,GPR,ALU,Fetch\nTurks,x,1,2\n")


def test_the_import_command_prints_any_format(capsys):
    assert main(["import", str(SAMPLES / "rga.csv"), "--format", "json"]) == 0
    assert json.loads(capsys.readouterr().out)[0]["vgprs"] == 84
    assert main(["import", str(SAMPLES / "rga.csv"), "--format", "rga"]) == 0
    assert capsys.readouterr().out == (SAMPLES / "rga.csv").read_text()
    assert main(["import", str(SAMPLES / "streams.br")]) == 2


def test_an_import_is_saved_but_never_over_its_source(tmp_path):
    table, saved = tmp_path / "rga.csv", tmp_path / "report.ks"
    table.write_text((SAMPLES / "rga.csv").read_text())
    assert main(["import", str(table), "--save", str(table)]) == 2
    assert main(["import", str(table), "--save", str(saved)]) == 0
    assert kernelscope.load(saved).stats.equals(kernelscope.load(table).stats)


def test_a_cell_is_reduced_in_one_output(shell):
    cell = "typedef int spare;\n#error <b>\n"
    shell.run_cell_magic("clreduce", "--devices Turks --name small --time-limit 900", cell)
    assert "spare" not in shell.user_ns["small"].text
    assert len(shell.outputs) == 1
    assert "#error &lt;b&gt;" in html(shell)
