import pytest
from long_source import long_source

import kernelscope
from kernelscope.api.reducing import reduce
from kernelscope.languages.c.tolerant import TolerantOutline, text_of, words_of
from kernelscope.studies.reducing import edits
from kernelscope.studies.reducing.search import most_that_work
from kernelscope.ui.cli import main

OLD_CARD = "FireStream 9270"
BYTE_STORE = "((global char *)ledger)[i] = deep;"
TYPO = "kernel void f(global float *x) {\n    float spare = x[1];\n    x[0] = spare + tpyo;\n    x[2] = 1;\n}\n"


def after(propose, text):
    """The text with all of a pass's edits made, on one line."""
    words = words_of(text)
    edited = edits.apply(words, list(propose(TolerantOutline(words))))
    return " ".join(text_of(edits.without_stray_commas(edited)).split())


@pytest.mark.parametrize(
    ("propose", "text", "expected"),
    [
        (
            edits.unused,
            "#define A 1\nint f() { return A; } int g() { return f(); } kernel void k() {}",
            "kernel void k() {}",
        ),
        (
            edits.bypasses,
            "void k() { int a = 1; int b = a * 2; int c = b + 1; g(c); }",
            "void k() { int a = 1; g(a); }",
        ),
        (edits.controls, "void k() { for (;;) if (a) b(); }", "void k() { b(); }"),
        (edits.braces, "void k() { { b(); } }", "void k() { b(); }"),
        (edits.calls, "void k(int a) { a = f(a, 2); }", "void k(int a) { a = (a); }"),
        (edits.values, "void k() { a[i] = b * c; }", "void k() { a[i] = 1; }"),
        (
            edits.parameters,
            "int f(int a, int b) { return b; } int c = f(1, 2);",
            "int f(int b) { return b; } int c = f(2);",
        ),
        (edits.literals, 'float a = 0.0371f; char b[] = "key";', 'float a = 1.0f; char b[] = "";'),
        (lambda outline: edits.conditions(0, outline), "#define N 1\n#ifndef N\n#define N 2\n#endif", "#define N 1"),
        (lambda outline: edits.conditions(1, outline), "#if A\nint a;\n#else\nint b;\n#endif", "int b;"),
        (lambda outline: edits.operands(1, outline), "int a = b + c[1].x;", "int a = b;"),
    ],
)
def test_each_pass_makes_its_edit(propose, text, expected):
    assert after(propose, text) == expected


def test_the_search_finds_the_changes_that_work_together():
    best = []

    def works(chosen):
        if not {3, 11} & set(chosen):
            best[:] = chosen
        return not {3, 11} & set(chosen)

    most_that_work(range(16), works)
    assert set(best) == set(range(16)) - {3, 11}


def test_a_failure_survives_in_a_few_lines_that_can_be_shared(tmp_path, capsys):
    path, text = tmp_path / "model.cl", long_source(BYTE_STORE, helpers=3, steps=20)
    path.write_text(text)
    assert main(["reduce", str(path), "--devices", OLD_CARD, "--rename", "--time-limit", "900"]) == 0
    reduced, said = capsys.readouterr()
    assert len(reduced.splitlines()) < 8
    assert not any(word in reduced for word in ("ledger", "settle", "Confidential", "SECRET", "0371"))
    assert "byte stores" in kernelscope.analyze(reduced, OLD_CARD).stats.message[0]
    assert "Reducing: " in said
    assert path.read_text() == text


def test_an_error_does_not_slip_into_another():
    result = reduce(TYPO, "Turks", time_limit=900)
    assert "tpyo" in result.text
    assert "spare" not in result.text
    assert result.symptom == "error: use of undeclared identifier 'tpyo'"


def test_a_condition_holds_to_the_end_and_headers_and_macros_are_taken_in(tmp_path):
    (tmp_path / "tile.h").write_text("#pragma once\n#define TILE (SIDE * 8)\n")
    (tmp_path / "main.cl").write_text(
        '#include "tile.h"\n#include "tile.h"\nkernel void f(global int *x) { local volatile int tile[TILE];'
        "tile[x[0]] = 1; x[1] = 7; }"
    )
    result = reduce(tmp_path / "main.cl", "Turks", "-DSIDE=8", condition="lds_bytes >= 256", time_limit=900)
    assert "#include" not in result.text
    assert "7" not in result.text
    assert kernelscope.analyze(result.text, "Turks").stats.lds_bytes[0] == 256


def test_an_interrupt_gives_the_best_so_far():
    def stop(status):
        if status.builds == 4:
            raise KeyboardInterrupt

    result = reduce(long_source("deep = tpyo;"), "Turks", rename=True, progress=stop, time_limit=900)
    assert not result.finished
    assert "ledger" not in result.text
    assert result.status.lines < result.status.lines_before


def test_the_time_limit_ends_the_search(monkeypatch):
    alarms = []

    class Alarm:
        def __init__(self, seconds, ring):
            alarms.append((seconds, ring))

        start = cancel = lambda self: None

    monkeypatch.setattr("kernelscope.studies.reducing.reduction.Timer", Alarm)
    result = reduce(TYPO, "Turks", time_limit=777, progress=lambda status: status.builds == 2 and alarms[0][1]())
    assert (alarms[0][0], result.finished, result.status.builds) == (777, False, 2)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ([], "no failure to keep"),
        (["--while", "spills"], "holds for no kernel"),
        (["--while", "vgrps > 3"], "the nearest is vgprs"),
        (["--sweep", "N=1,2"], "-D N=VALUE"),
        (["--time-limit", "0"], "more than 0"),
        (["--output", "FILE"], "overwrites nothing"),
    ],
)
def test_what_cannot_be_reduced_is_bad_usage(options, said, tmp_path, capsys):
    path = tmp_path / "fine.cl"
    path.write_text("kernel void f(global int *x) { x[0] = 1; }")
    options = [str(path) if word == "FILE" else word for word in options]
    assert main(["reduce", str(path), "--devices", "Turks", *options]) == 2
    assert said in capsys.readouterr().err
