"""What a notebook says and keeps when a cell goes wrong."""

import nbformat
import numpy as np
import pytest
from IPython.core.error import UsageError
from IPython.lib.pretty import pretty
from samples import CASES

from kernelscope import ArgumentError, CompileError, Report, analyze
from kernelscope.ui.checking import check_notebook
from kernelscope.ui.cli import main
from kernelscope.views.display import Outputs

KERNEL = "kernel void scale(global float *x) {\n    x[get_global_id(0)] *= N;\n}\n"
BROOK = "kernel void add(float4 a<>, float4 b<>, out float4 c<>) { c = a + b; }"
GATHER = "kernel void copy(float a[], out float b[]) { b[instance().x] = a[0]; }"


def error_of(shell, cell):
    return shell.run_cell(cell).error_in_exec


@pytest.mark.parametrize(
    "cell",
    [
        f"%%clkernel -d Turks --name r\n{KERNEL}",
        f"%%clkernel -d Turks -DN=2 --sweeep M=1,2 -n r\n{KERNEL}",
        f"%%clkernel -d Turk -DN=2 --name=r\n{KERNEL}",
        f"%%clkernel --name r -o 'unclosed\n{KERNEL}",
        f"%%clkernel --name r --timeout\n{KERNEL}",
        "%clkernel absent.cl --name r",
        "%%climport --name r\nnothing of the kind",
    ],
)
def test_a_cell_that_fails_unbinds_its_earlier_report(shell, cell):
    assert not error_of(shell, f"%%clkernel -d Turks -DN=2 --name r\n{KERNEL}")
    assert isinstance(error_of(shell, cell), ArgumentError | CompileError | UsageError)
    assert "r" not in shell.user_ns


def test_an_emptied_cell_keeps_no_kernel_under_its_name(shell):
    assert not error_of(shell, f"%%clkernel -d Turks -DN=2 --name r\n{KERNEL}")
    shell.run_cell("%%clkernel -d Turks --name r")
    assert "r" not in shell.user_ns or not any(row.kernel for row in shell.user_ns["r"].rows)


def test_a_failure_keeps_the_users_own_data_and_a_report_that_was_shown(shell):
    shell.user_ns["r"] = [1]
    assert error_of(shell, f"%%clkernel -d Turks --name r\n{KERNEL}")
    assert shell.user_ns["r"] == [1]
    assert error_of(shell, f"%%clkernel -d Turks -DN=2 --name r --require vgprs>99\n{KERNEL}")
    assert isinstance(shell.user_ns["r"], Report)


@pytest.mark.parametrize("call", ["%clkernel k.cl {}", "get_ipython().run_cell_magic('clkernel', '{}', text)"])
def test_a_line_sees_the_local_variables_of_a_function(shell, tmp_path, call):
    (tmp_path / "k.cl").write_text(KERNEL)
    shell.user_ns |= {"n": 3, "text": KERNEL}
    assert not error_of(shell, f"def build(n):\n    {call.format('-d Turks -DN={n} --name r')}\nbuild(5)")
    assert shell.user_ns["r"].entries[0].build.options.macros == ("-DN=5",)


def test_an_array_is_swept_as_a_list_is(shell):
    shell.user_ns |= {"sizes": np.array([1, 2, 4]), "items": np.int64(256)}
    shell.run_cell_magic("clkernel", "-d Turks --sweep N={sizes} --global-size $items --name r", KERNEL)
    assert list(shell.user_ns["r"].stats.N) == [1, 2, 4]


def test_blank_lines_above_a_magic_are_counted(shell):
    assert "cell:5:" in str(error_of(shell, f"\n  \n%%clkernel -d Turks\n{KERNEL}"))
    assert "cell:3:" in str(error_of(shell, f"%%clkernel -d Turks\n{KERNEL}"))
    shell.run_cell("\n%%clheader a.h\nwrong words;")
    assert "a.h:3:" in str(error_of(shell, f'%%clkernel -d Turks -DN=2\n#include "a.h"\n{KERNEL}'))


def test_the_check_counts_those_lines_too(shell, tmp_path):
    loop = "kernel void f(global float *x, int n) {\n for (int i = 0; i < n; i++) x[i] = cos(x[i]);\n}"
    source = f"\n\n%%clkernel -d Turks --static --trips 5=1000 --name r\n{loop}"
    assert not error_of(shell, source)
    assert shell.user_ns["r"].stats.throughput_low.isna().all()
    outputs = [nbformat.v4.new_output("display_data", data) for data in shell.outputs.values()]
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source, outputs=outputs)]), "a.ipynb")
    assert [verdict.passed for verdict in check_notebook(tmp_path / "a.ipynb")] == [True]


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("--devices Turks Cypress", "--devices Turks,Cypress."),
        ("-d Turks,gfx1100 H100 Cayman -DN=2", "--devices Turks,gfx1100,H100,Cayman."),
        ('--devices="HD 5870" Turks', '--devices "HD 5870,Turks".'),
    ],
)
def test_devices_with_spaces_between_are_told_to_use_a_comma(shell, words, advice):
    assert str(error_of(shell, f"%%clkernel {words}\n{KERNEL}")).endswith(f"comma between devices, as in {advice}")


def test_so_are_they_on_the_command_line(capsys):
    file = str(CASES / "trig.cl")
    assert main(["analyze", file, "-d", "Turks", "Cypress"]) == main(["analyze", "-d", "Turks", "Cypress", file]) == 2
    assert capsys.readouterr().err.count("--devices Turks,Cypress") == 2


@pytest.mark.parametrize("magic", ["clkernel", "clreduce", "climport"])
@pytest.mark.parametrize("source", [BROOK, GATHER])
def test_brook_under_another_magic_points_to_its_language(shell, magic, source):
    assert "--language brook" in str(error_of(shell, f"%%{magic} -d Turks\n{source}"))


def test_wrong_opencl_is_not_taken_for_brook(shell):
    source = "// a<> is a stream\nkernel void f(global float *out) { out float x; }"
    assert "brook" not in str(error_of(shell, f"%%clkernel -d Turks\n{source}")).lower()


def test_a_page_that_is_written_shows_its_path_and_is_still_the_text(tmp_path):
    page = analyze(KERNEL, "Turks", "-DN=2").to_html(tmp_path / "r.html")
    assert page == (tmp_path / "r.html").read_text(encoding="utf-8")
    assert pretty(page) == f"Wrote {len(page):,} characters to {tmp_path / 'r.html'}."


def test_an_interrupt_is_one_line_that_says_what_was_kept():
    def interrupt(done, _total):
        if done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as stop:
        analyze(KERNEL, "Turks", sweep={"N": range(701, 707)}, progress=interrupt)
    [line] = stop.value._render_traceback_()
    assert "2 of 6 builds were done, and stay in the cache" in line


def test_so_is_one_that_comes_while_a_cell_is_drawn(shell, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr(Outputs, "show", interrupt)
    with pytest.raises(KeyboardInterrupt) as stop:
        shell.run_cell_magic("clkernel", "-d Turks -DN=2", KERNEL)
    assert len(stop.value._render_traceback_()) == 1
