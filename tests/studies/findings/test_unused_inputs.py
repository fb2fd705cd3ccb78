import pytest
from IPython.core.error import UsageError

import kernelscope
from kernelscope import Launch
from kernelscope.studies.findings.unused import unused_inputs
from kernelscope.ui.cli import main

PLAIN = "kernel void f(global int *x) { x[0] = TILE; } // UNUSED"
LOOPS = """#include "sum.h"
#define EACH(n) for (int i = 0; i < n; i++)
kernel void f(global int *x, int n) {
    for (int i = 0; i < 2; i++) x[i] = 1;
    EACH(2) x[i + 2] = 1;
    x[9] = sum(x);
    x[10] = n;
}
kernel void g(global int *x) { x[0] = 1; while (x[1]) x[2] += x[1]--; }"""
HEADERS = {"sum.h": "int sum(global int *x) { int s = 0; for (int i = 0; i < 2; i++) s += x[i]; return s; }"}


def test_only_a_macro_that_nothing_reads_is_warned_of(tmp_path):
    (tmp_path / "own.h").write_text("#ifdef IN_HEADER\n#endif\n#define GLUE(a, b) a##b\n#define SOON GLUE(PAS, TED)\n")
    (tmp_path / "f.cl").write_text(f'#include "own.h"\n{PLAIN}')
    point = dict.fromkeys(("IN_HEADER", "PASTED", "BY_OPTION", "SIZE", "LIMIT", "UNUSED", "TILES"), 1)
    settings = {"launch": Launch("64 * SIZE"), "restrict": "LIMIT < 2"}
    report = kernelscope.analyze(tmp_path / "f.cl", "Turks", "-DTILE=BY_OPTION", [point], **settings)
    unused, misspelt = unused_inputs(report)
    assert unused.startswith("UNUSED is swept")
    assert misspelt.endswith("Did you mean TILE?")
    assert "UNUSED is swept" in report.to_html()


def test_only_trips_for_a_line_with_no_loop_are_warned_of():
    launch = Launch(trips=dict.fromkeys((4, 5, 6, 7, 9, 99), 8))
    warnings = unused_inputs(kernelscope.analyze(LOOPS, "Turks", launch=launch, kernels="f", headers=HEADERS))
    assert [text.split(",")[0] for text in warnings] == ["Trips are given for line 7", "Trips are given for line 99"]
    assert "4, 5 and 9" in warnings[0]


def test_a_cell_shows_the_warning_and_keeps_its_output_under_a_wrong_baseline(shell, capsys):
    with pytest.raises((kernelscope.ArgumentError, UsageError), match="no variant 'nine'"):
        shell.run_cell_magic("clkernel", "-d Turks -D TILE=1 --sweep N=1,2 --baseline nine --name r --static", PLAIN)
    assert "N is swept" in "".join(output.get("text/html", "") for output in shell.outputs.values())
    assert len(shell.user_ns["r"].stats) == 2
    assert not capsys.readouterr().err


def test_rows_on_standard_output_leave_the_warning_to_standard_error(tmp_path, capsys):
    (tmp_path / "f.cl").write_text(PLAIN)
    assert (
        main(["analyze", str(tmp_path / "f.cl"), "-d", "Turks", "-DTILE=1", "--trips", "1=8", "--format", "csv"]) == 0
    )
    assert "The source has no loop" in " ".join(capsys.readouterr().err.split())
