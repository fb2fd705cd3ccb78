import pytest
from samples import CASES

import kernelscope
from kernelscope.views.document.html import as_html
from kernelscope.views.document.text import as_text
from kernelscope.views.studies.studies import study_blocks

BEFORE = """
float shade(float x) { return x * x + 1; }
kernel void paint(global float *x) {
    float sum = shade(x[get_global_id(0)]);
    #pragma unroll
    for (int i = 1; i < 7; i++) sum += x[i * 64] * sum;
    x[get_global_id(0)] = shade(sum);
}
"""
AFTER = "// <b>two</b>\n// more lines" + BEFORE.replace("x * x + 1", "powr(x, x)").replace("i < 7", "i < 13")


@pytest.fixture(scope="module")
def power():
    return kernelscope.analyze(CASES / "power.cl", "Turks,gfx900")


@pytest.fixture(scope="module")
def edit():
    return kernelscope.compare(*(kernelscope.analyze(text, "Turks,gfx900,H100") for text in (BEFORE, AFTER)))


def test_kernels_of_one_cell_are_compared_on_each_device(power):
    changes = power.compare().changes
    assert list(zip(changes.kernel, changes.device, changes.baseline, strict=True)) == [
        ("fast", "Turks", "precise"),
        ("fast", "gfx900", "precise"),
    ]
    assert (changes.alu * 4 < changes.alu_baseline).all()
    assert changes.verdict[0] == "faster"


def test_the_baseline_chooses_the_axis(power):
    assert power.compare("fast").changes.verdict[0] == "slower"
    across_cards = power.compare("gfx900")
    assert set(across_cards.changes.device) == {"Turks"}
    assert "device" in set(across_cards.differences.input)


def test_an_unknown_baseline_is_refused_with_the_choices(power):
    with pytest.raises(kernelscope.ArgumentError, match="precise; fast"):
        power.compare("quick")


def test_lines_add_up_to_the_listing_and_a_builtin_is_named(power):
    charges = power.charges("precise", "Turks")
    assert charges[charges.by == "line"].instructions.sum() == len(power.listing("precise", "Turks").code)
    powr = charges[charges.name == "powr"].iloc[0]
    assert (powr.by, powr.line) == ("builtin", 4)
    assert powr.alu > 0.8 * power.stats.alu[0]


@pytest.mark.parametrize("device", ["Turks", "gfx900", "H100"])
def test_growth_names_what_grew_with_its_inlining_and_unrolling(edit, device):
    growth = edit.growth[edit.growth.device == device].set_index("name")
    assert (growth.loc["powr"].before, growth.loc["powr"].inlined) == (0, 2)
    assert (growth.loc["shade"].by, growth.loc["shade"].inlined) == ("function", 2)
    loop = growth[growth.line == 7].iloc[0]  # line 6 before the edit
    assert (loop.unrolled_baseline, loop.unrolled) == (6, 12)
    assert 0 < loop.before < loop.after


def test_only_the_inputs_that_differ_are_listed(edit):
    assert set(edit.differences.input) == {"source"}


def test_the_view_keeps_source_as_text(edit):
    blocks = study_blocks(edit)
    assert "&lt;b&gt;two" in as_html(blocks)
    assert "<b>two" not in as_html(blocks)
    assert "+// <b>two</b>" in as_text(blocks).plain


def test_a_renamed_kernel_is_still_paired_and_a_failure_is_a_row_with_no_speed():
    old = kernelscope.analyze(BEFORE, "Turks")
    source = "kernel void other(global float *x) { x[0] = VALUE; }"
    changes = kernelscope.compare(old, kernelscope.analyze(source, "Turks", sweep={"VALUE": [1, "?"]})).changes
    assert list(changes.baseline) == ["a (paint)"] * 2
    assert changes.verdict[1] == "error"
    assert changes.speedup.isna()[1]


def test_reports_that_cannot_be_paired_are_refused(power):
    three = kernelscope.analyze(CASES / "three_kernels.cl", "gfx900")
    with pytest.raises(kernelscope.ArgumentError, match="which kernel goes with which"):
        kernelscope.compare(power, three)
    with pytest.raises(kernelscope.ArgumentError, match="two Reports"):
        kernelscope.compare(power, "fast")
