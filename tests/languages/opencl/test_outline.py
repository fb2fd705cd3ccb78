import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import CASES

import kernelscope
from kernelscope.compiling import outlines
from kernelscope.languages.c.edits import Edit, EditHistory, edited
from kernelscope.languages.c.guessing import guess_outline
from kernelscope.languages.c.text import SourceText
from kernelscope.records.source import Source

PLAIN = """// for (;;) in a comment, é
kernel void first(global int *x, int n);
__kernel __attribute__((reqd_work_group_size(8, 8, 1))) void first(global int *x, int n) {
    int kept[8]; local int shared[8];
    #pragma unroll
    for (int i = 0; i < 8; i++)
        if (i) kept[i] = x[i]; else { while (x[n]) x[n] /= 2; }
    do { n--; } while (x[n]);
    *x = kept[n] + shared[n];
}
"""
BY_MACROS = """#define EACH(i, n) for (int i = 0; i < n; i++)
#define ENTRY(name) kernel void name(global float *x, int n)
#define TABLE(name) float name[256]
ENTRY(f) {
    TABLE(table);
    EACH(i, 256) table[i] = x[i * n];
    EACH(i, 4) x[i] *= table[(int)x[i]];
#if 0
    for (;;) {}
#endif
}
"""
WORDS = [*"(){}[];\n#", "for", "do", "while", "if", "else", "f", "kernel", "__attribute__"]
quick = settings(derandomize=True, max_examples=200, database=None, deadline=None)


def row_of(source, device="Turks", **more):
    return kernelscope.analyze(source, device, **more).rows[0]


@pytest.fixture
def no_guessing(monkeypatch):
    monkeypatch.setattr(outlines, "guessed_outline", lambda _: pytest.fail("clang gave no outline"))


@pytest.mark.usefixtures("no_guessing")
@pytest.mark.parametrize(("device", "llvm"), [("Turks", 22), ("Turks", 19), ("gfx1100", 22), ("H100", 22), (None, 22)])
def test_clang_and_the_guess_outline_plain_text_alike(device, llvm):
    text = SourceText(PLAIN, 2)
    source = Source.from_text(PLAIN, first_line=2)
    outline = row_of(source, device, sweep={"llvm": [llvm]}).outline if device else guess_outline(text.code)
    (kernel,), (array,) = outline.kernels, outline.arrays
    assert (kernel.name, text.line_of(kernel.start)) == ("first", 4)
    assert PLAIN[slice(*text.brackets_after(kernel.required_size))] == "8, 8, 1"
    assert [PLAIN[loop.body : loop.stop].strip(" \n;") for loop in outline.loops] == [
        "if (i) kept[i] = x[i]; else { while (x[n]) x[n] /= 2; }",
        "x[n] /= 2",
        "{ n--; } while (x[n])",
    ]
    pragmas = [text.pragma_before(loop.start) for loop in outline.loops]
    assert [span and PLAIN[slice(*span)] for span in pragmas] == ["#pragma unroll", None, None]
    assert (array.name, [text.line_of(use) for use in array.uses]) == ("kept", [5, 8, 10])


@pytest.mark.usefixtures("no_guessing")
def test_what_macros_make_is_seen_and_what_is_not_compiled_is_not():
    report = kernelscope.analyze(BY_MACROS, "Turks")
    row = report.rows[0]
    assert [kernel.name for kernel in row.outline.kernels] == ["f"]
    assert [row.text.line_of(loop.start) for loop in row.outline.loops] == [6, 7]
    assert "The private array table" in report.findings.query("code == 'private-array' and line == 5").message.item()
    assert report.charges("f", "Turks").query("by == 'line' and line == 7").unrolled.item() == 4


@pytest.mark.usefixtures("no_guessing")
def test_offsets_are_those_of_the_users_text_after_fixits():
    source = "const int n = 3; const int m = 4; kernel void f(global int *x) { while (x[n]) x[m]--; }"
    (loop,) = row_of(source).outline.loops
    assert source[loop.start : loop.stop] == "while (x[n]) x[m]--"


def test_clang_is_asked_only_when_needed_and_once_for_a_sweep_of_numbers(monkeypatch):
    asked, named = [], outlines.language_named
    monkeypatch.setattr(outlines, "language_named", lambda name: asked.append(name) or named(name))
    kernelscope.analyze(CASES / "power.cl", "Turks").to_html()
    assert not asked
    source = "kernel void once(global int *x) { for (int i = 0; i < N; i++) x[i] = i; }"
    assert len({row.outline for row in kernelscope.analyze(source, "Turks", sweep={"N": [2, 3, 4]}).rows}) == 1
    assert len(asked) == 1


def test_a_number_that_chooses_code_gives_each_variant_its_own_outline():
    source = "kernel void f(global int *x) {\n#if N > 1\nwhile (*x) x++;\n#endif\n*x = 1; }"
    rows = kernelscope.analyze(source, "Turks", sweep={"N": [1, 2]}).rows
    assert [len(row.outline.loops) for row in rows] == [0, 1]


def test_a_saved_report_keeps_its_outline_and_runs_no_compiler(tmp_path, monkeypatch):
    report = kernelscope.analyze(BY_MACROS, "Turks")
    report.save(tmp_path / "r.ks")
    findings = report.findings
    monkeypatch.setattr(outlines, "_from_clang", lambda _: pytest.fail("clang ran"))
    assert kernelscope.load(tmp_path / "r.ks").findings.equals(findings)


def test_a_header_that_is_gone_leaves_the_guess(tmp_path):
    (tmp_path / "a.h").write_text("#define LIMIT 3\n")
    (tmp_path / "a.cl").write_text('#include "a.h"\nkernel void f(global int *x) { while (*x < LIMIT) x++; }')
    row = row_of(tmp_path / "a.cl")
    (tmp_path / "a.h").unlink()
    assert len(row.outline.loops) == 1


def test_columns_count_bytes():
    text = SourceText("/* éé */ cos(x)", 1)
    assert text.token_at(text.offset_of(1, 12)).text == "cos"


@quick
@given(st.lists(st.sampled_from(WORDS)))
def test_unbalanced_text_gives_spans_within_it(words):
    text = " ".join(words)
    outline = guess_outline(SourceText(text, 1).code)
    assert all(kernel.start < kernel.body[1] <= len(text) for kernel in outline.kernels)
    assert all(loop.start < loop.stop <= len(text) for loop in outline.loops)


@quick
@given(st.lists(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 2), st.text("-", max_size=4)), max_size=4)))
def test_a_history_leads_each_kept_character_back(rounds):
    first = text = "abcdefghijklmnopqrstuvwxyz"
    history = EditHistory()
    for steps in rounds:
        edits, at = [], 0
        for gap, length, new in steps:
            edits.append(Edit(at + gap, at + gap + length, new))
            at += gap + length + 1
        edits = [edit for edit in edits if edit.stop <= len(text)]
        text, history = edited(text, edits), history.after(edits)
    assert all(first[history(at)] == letter for at, letter in enumerate(text) if letter != "-")
