import subprocess
import sys

import pytest
from IPython.core.completer import provisionalcompleter
from IPython.core.error import UsageError
from IPython.display import display
from samples import CASES

from kernelscope import ArgumentError, CompileError, RequirementError
from kernelscope.ui.widgets import cell
from kernelscope.views.display import Outputs

KERNEL = "kernel void scale(global float *x) {\n    x[get_global_id(0)] *= 2;\n}\n"
WIDGET = "application/vnd.jupyter.widget-view+json"
PLOTLY = "application/vnd.plotly.v1+json"


def run(shell, line, cell=KERNEL):
    shell.outputs.clear()
    shell.run_cell_magic("clkernel", f"--name r {line}", cell)
    return shell.user_ns["r"]


def html(shell):
    return "".join(output.get("text/html", "") for output in shell.outputs.values())


def types(shell):
    return {mime for output in shell.outputs.values() for mime in output}


def test_loading_imports_nothing_slow():
    script = (
        "import sys, IPython; IPython.InteractiveShell.instance().run_line_magic('load_ext', 'kernelscope');"
        "print(*{'pandas', 'plotly', 'numpy', 'ipywidgets', 'jinja2', 'msgspec', 'rich'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, check=True).stdout.strip() == b""


def test_a_cell_binds_its_report_and_shows_controls_then_results(shell):
    report = run(shell, "--devices Turks, Cypress")
    assert list(report.stats.device) == ["Turks", "Cypress"]
    first, second, _ = shell.outputs.values()
    assert WIDGET in first
    assert "scale on Turks, Cypress" in second["text/html"]
    assert "Compiling" not in html(shell)


def test_static_leaves_out_the_controls_and_a_sweep_has_a_chart(shell):
    report = run(shell, "-d Turks --static --sweep N={1,2}")
    assert list(report.stats.N) == [1, 2]
    assert PLOTLY in types(shell)
    assert WIDGET not in types(shell)


@pytest.mark.parametrize(
    "line",
    [
        "-D K=3 -o -cl-mad-enable",
        '-o "-DK=3 -cl-mad-enable"',
        "--options='-D K=3 -cl-mad-enable'",
        "-DK={k} -cl-mad-enable",
        "-DK=$k --options -cl-mad-enable",
    ],
)
def test_options_reach_the_compiler_however_they_are_written(shell, line):
    shell.user_ns["k"] = 3
    options = run(shell, f"-d Turks {line}").entries[0].build.options
    assert (options.macros, options.flags) == (("-DK=3",), ("-cl-mad-enable",))


def test_a_python_list_can_be_swept(shell):
    shell.user_ns["sizes"] = [1, 2]
    assert list(run(shell, "-d Turks --sweep N={sizes}").stats.N) == [1, 2]


def test_an_error_names_the_line_of_the_cell_and_leaves_no_progress_bar(shell):
    with pytest.raises(CompileError, match=r"(?s)cell:3:\d+.*nothing.*\^"):
        run(shell, "-d Turks", "kernel void f(global int *x) {\n    *x = nothing;\n}")
    assert html(shell) == ""


@pytest.mark.parametrize(
    ("line", "kind", "advice"),
    [
        ("--device Turks", UsageError, "nearest option is --devices"),
        ("--devices HD 5870", UsageError, "Put quotes around"),
        ("--name 1x", UsageError, "Python variable"),
        ("--devices Turk", ArgumentError, "Did you mean Turks"),
        ("--sweep N=1 --sweep N=2", ArgumentError, "swept twice"),
        ("--arg tile", ArgumentError, "tile=4096"),
        ("--trips x=2", ArgumentError, "12=256"),
        ("--timeout 0", ArgumentError, "timeout must be"),
        ("-o 'unclosed", ArgumentError, "quotation"),
    ],
)
def test_a_bad_line_says_what_to_do(shell, line, kind, advice):
    with pytest.raises(kind, match=advice):
        run(shell, line)


def test_help_prints_the_options_and_builds_nothing(shell, capsys):
    shell.run_cell("%%clkernel --help").raise_error()
    shell.run_line_magic("clkernel", "--help")
    assert capsys.readouterr().out.count("--work-group-size SIZE") == 2
    assert not shell.outputs


def test_the_line_magic_reads_a_file_and_picks_kernels(shell, tmp_path):
    (tmp_path / "my kernels.cl").write_text((CASES / "three_kernels.cl").read_text())
    shell.run_line_magic("clkernel", '"my kernels.cl" -d Turks --kernel initialize -n r')
    assert list(shell.user_ns["r"].stats.kernel) == ["initialize"]


def test_defaults_apply_until_a_cell_overrides_them(shell):
    shell.run_line_magic("clkernel_defaults", "--devices Cayman -D A=1 -D B=1 --static")
    report = run(shell, "-D B=2")
    assert list(report.stats.device) == ["Cayman"]
    assert report.entries[0].build.options.macros == ("-DA=1", "-DB=2")
    assert WIDGET not in types(shell)
    assert list(run(shell, "-d Turks --no-static").stats.device) == ["Turks"]
    assert WIDGET in types(shell)
    shell.run_line_magic("clkernel_defaults", "--reset")
    assert list(run(shell, "").stats.device) == ["Turks", "Cypress"]


def test_a_header_cell_can_be_included(shell):
    shell.run_cell_magic("clheader", "common.h", "#define NAME shared_name")
    report = run(shell, "-d Turks", '#include "common.h"\nkernel void NAME(global int *x) { *x = 1; }')
    assert list(report.stats.kernel) == ["shared_name"]


def test_a_local_argument_makes_occupancy_a_bound_until_it_has_a_size(shell):
    cell = "kernel void f(global int *x, local int *tile) { tile[*x] = 1; barrier(1); *x = tile[0]; }"
    run(shell, "-d Turks", cell)
    assert "≤100%" in html(shell)
    report = run(shell, "-d Turks --arg tile=16384", cell)
    assert (report.stats.occupancy[0], report.stats.limiter[0]) == (0.25, "local memory")
    assert "≤100%" not in html(shell)


def test_a_launch_value_that_fits_no_kernel_is_refused(shell):
    with pytest.raises(ArgumentError, match=r"no argument named 'tile'.*x"):
        run(shell, "-d Turks --arg tile=16")


def test_a_failed_requirement_fails_the_cell_after_showing_it(shell):
    run(shell, '-d Turks --require "vgprs < 9"')
    with pytest.raises(RequirementError, match="vgprs > 9"):
        run(shell, '-d Turks --require "vgprs > 9"')
    assert "scale on Turks" in html(shell)


def test_the_command_line_runs_as_a_magic(shell, capsys):
    shell.run_line_magic("kernelscope", "devices Cypress")
    assert "HD 5870" in capsys.readouterr().out
    with pytest.raises(UsageError, match="status 2"):
        shell.run_line_magic("kernelscope", "devices Nothing")


@pytest.mark.parametrize(
    ("typed", "wanted"),
    [
        ("%%clkernel --dev", "%%clkernel --devices"),
        ("%%clkernel --work-g", "%%clkernel --work-group-size"),
        ("%%clkernel --devices Tu", "%%clkernel --devices Turks"),
        ("%%clkernel --devices Turks,cyp", "%%clkernel --devices Turks,Cypress"),
        ("%%clkernel --devices=HD58", "%%clkernel --devices=HD5870"),
        ("%clkernel a.cl -o -cl-fast", "%clkernel a.cl -o -cl-fast-relaxed-math"),
    ],
)
def test_tab_completes_flags_devices_and_options(shell, typed, wanted):
    shell.Completer.use_jedi = False
    with provisionalcompleter():
        found = list(shell.Completer.completions(typed, len(typed)))
    assert wanted in [typed[: each.start] + each.text for each in found]


def test_a_cell_that_is_run_again_shows_what_its_header_now_gives(shell, tmp_path):
    cell, pages = f'#include "factor.h"\n{KERNEL.replace("2;", "FACTOR;")}', []
    for factor in ("3.5f", "3.5f", "sin(x[1])"):
        (tmp_path / "factor.h").write_text(f"#define FACTOR {factor}\n")
        run(shell, "-d Turks", cell)
        pages.append(html(shell))
    assert pages[0] == pages[1] != pages[2]
    run(shell, "-d Turks --global-size 4096", cell)
    assert html(shell) != pages[2]


def test_a_listing_that_is_displayed_shows_its_code(shell, capsys):
    listing = run(shell, "-d Turks").listing("scale", "Turks")
    display(listing)
    printed = capsys.readouterr().out
    assert all(instruction.text in printed for instruction in listing.code)


def test_slow_modelling_shows_progress(shell, monkeypatch):
    said = []
    monkeypatch.setattr(cell, "PATIENCE_SECONDS", 0)
    monkeypatch.setattr(Outputs, "show", lambda self, bundles, start=0: said.append(str(bundles)))
    run(shell, "-d Turks,Barts -DSLOW")
    assert any("Modelling: 1 of 2 rows done" in text for text in said)
