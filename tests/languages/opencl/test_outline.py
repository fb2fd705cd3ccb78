from hypothesis import given, settings
from hypothesis import strategies as st

from kernelscope.languages.c.text import Outline

TEXT = """// for (;;) in a comment, é
kernel void first(int n);
__kernel __attribute__((reqd_work_group_size(8, 8, 1))) void first(int n) {
    #pragma unroll
    for (int i = 0; i < n; i++)
        if (i) a(); else { while (b()) c(); }
    do d(); while (e());
    f();
}
"""
WORDS = [*"(){}[];\n#", "for", "do", "while", "if", "else", "f", "kernel", "__attribute__"]


def test_loops_span_their_whole_statement():
    loops = Outline(TEXT, 1).loops
    assert [TEXT[loop.start : loop.stop].split()[-1] for loop in loops] == ["}", "c();", "(e());"]
    assert [loop.pragma and TEXT[slice(*loop.pragma)].strip() for loop in loops] == ["#pragma unroll", None, None]


def test_a_kernel_is_its_definition_and_not_its_prototype():
    outline = Outline(TEXT, 2)
    kernel = outline.kernel("first", 3)
    assert outline.line_of(kernel.start) == 4
    assert TEXT[slice(*kernel.required_size)] == "8, 8, 1"


def test_columns_count_bytes():
    outline = Outline("/* éé */ cos(x)", 1)
    assert outline.word_at(outline.offset_of(1, 12)).text == "cos"


@settings(derandomize=True, max_examples=200, database=None, deadline=None)
@given(st.lists(st.sampled_from(WORDS)))
def test_unbalanced_text_gives_spans_within_it(words):
    text = " ".join(words)
    outline = Outline(text, 1)
    kernel = outline.kernel("f", 1)
    assert kernel is None or kernel.start < len(text)
    assert all(loop.start < loop.stop <= len(text) for loop in outline.loops)
