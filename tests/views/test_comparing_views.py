import base64
from xml.etree import ElementTree

import plotly.graph_objects
import pytest
from IPython.core.error import UsageError
from IPython.display import display
from samples import CASES

import kernelscope
from kernelscope.studies.comparing.comparison import Comparison
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.ui.cli import main
from kernelscope.views.charts import figure, heat
from kernelscope.views.overview import Overview
from kernelscope.views.studies.studies import study_blocks

SCALE = "kernel void scale(global float *x) { x[get_global_id(0)] = F(x[get_global_id(0)]); }"


def html_of(shell):
    return "".join(output.get("text/html", "") for output in shell.outputs.values())


def test_two_cells_are_compared_by_their_names(shell):
    shell.run_cell_magic("clkernel", "-d Turks -D F=exp --static --name slow", SCALE)
    shell.run_cell_magic("clkernel", "-d Turks -D F=native_exp --static --name quick", SCALE)
    shell.run_line_magic("clcompare", "slow quick --name both")
    assert list(shell.user_ns["both"].changes.baseline) == ["slow"]
    assert "Changes in scale on Turks, against slow" in html_of(shell)
    with pytest.raises(UsageError, match="These are: slow, quick"):
        shell.run_line_magic("clcompare", "slow fast")


def test_a_sweep_shows_its_findings_and_changes_unasked(shell):
    shell.run_cell_magic("clkernel", "-d Turks --sweep F=exp,native_exp --static", SCALE)
    assert "precise-math" in html_of(shell)
    assert "What changed in scale on Turks: F=exp → F=native_exp" in html_of(shell)


def test_two_kernels_are_compared_on_their_card(shell):
    source = SCALE.replace("F(", "exp(") + SCALE.replace("F(", "(").replace("scale", "copy")
    display(kernelscope.analyze(source, "Turks,Cypress").compare("scale", across="kernel"))
    assert "What changed on Turks: scale → copy" in html_of(shell)
    assert "x faster on " in html_of(shell)


def test_the_command_line_prints_findings_and_advice(capsys):
    assert main(["analyze", str(CASES / "power.cl"), "-d", "Turks", "-k", "precise", "--advise"]) == 0
    printed = capsys.readouterr().out
    assert "[precise-math] precise on Turks, line 4" in printed
    assert "+    out[id] = native_powr(in[id], in[id + 1]);" in printed
    assert "[costs accuracy]" in printed


def test_a_split_that_cannot_be_read_is_bad_usage(capsys):
    assert main(["analyze", str(CASES / "split.cl"), "--split", "fold=fold3(adds)"]) == 2
    assert "--split looks like" in capsys.readouterr().err


def test_two_numeric_axes_make_heat_maps():
    sweep = {"N": [8, 2], "work_group_size": [64, 512]}
    report = kernelscope.analyze(CASES / "pressure.cl", "Turks", sweep=sweep)
    maps = heat.heat_maps(Overview(report))
    drawn = plotly.graph_objects.Figure(heat.figure(maps))
    registers = next(tile for tile in maps.rows[0][1] if tile.title == "VGPRs")
    assert registers.grid == ((report.stats.vgprs[2], report.stats.vgprs[0]), (None, None))
    assert list(drawn.data[0].x) == ["2", "8"]
    svg = base64.b64decode(str(heat.picture(maps)).split("base64,")[1].split('"')[0])
    assert "work_group_size" in "".join(ElementTree.fromstring(svg).itertext())


def test_a_comparison_is_drawn_and_studies_are_pages(shell, tmp_path):
    report = kernelscope.analyze(CASES / "stages.cl", "Turks")
    display(comparison := report.compare())
    drawn = next(output[figure.MIME_TYPE] for output in shell.outputs.values() if figure.MIME_TYPE in output)
    assert plotly.graph_objects.Figure(drawn).data[1].x == pytest.approx(list(comparison.changes.speedup), rel=0.01)
    assert "data:image/svg+xml" in comparison.to_html()
    for study in (comparison, comparison.isa_diff(), report.split("fused", "scale,shift")):
        assert study.to_html(tmp_path / "page.html") == (tmp_path / "page.html").read_text("utf-8")
        assert study.to_html().startswith("<!DOCTYPE html>")


def test_headings_are_grammatical_whatever_the_two_sides_share():
    source = SCALE + SCALE.replace("scale", "twice").replace("= F", "= 2 * F")
    rows = kernelscope.analyze(source, "Turks,Cypress", sweep={"F": ["fabs", "native_exp"]}).rows
    blocks = (study_blocks(Comparison([Pair(rows[0], row, ("a", "b"))])) for row in rows)
    assert [each[0].text.removesuffix(" against a") for each in blocks] == [
        "Changes in scale on Turks with F=fabs,",
        "Changes in scale on Turks,",
        "Changes in scale with F=fabs,",
        "Changes in scale,",
        "Changes on Turks with F=fabs,",
        "Changes on Turks,",
        "Changes with F=fabs,",
        "Changes",
    ]
