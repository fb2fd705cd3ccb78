"""How the parts of a split are read, and launched."""

import pytest
from samples import CASES

import kernelscope
from kernelscope import Launch
from kernelscope.studies.comparing.splits import recognise_splits
from kernelscope.ui.cli import main

ITEMS = 1 << 20
NUMBERED = """
kernel void f(global float *x, float gain) { x[get_global_id(0)] = x[get_global_id(0)] * gain + 1; }
kernel void f_1(global float *x) { x[get_global_id(0)] *= 3; }
kernel void f_2(global float *x) { x[get_global_id(0)] += 1; }"""
FORMS = """
#define BODY(n) for (int i = 0; i < n; i++) x[get_global_id(0)] *= x[i];
#define FORM(N) kernel void made##N(global float *x) { BODY(N) }
#define FIVE (5)
kernel void any_n(global float *x, int n) { BODY(n) }
FORM(2)
kernel void declared(global float *x) { const int n = 3; BODY(n) }
kernel void kept(global float *x, int n) { BODY(FIVE) }
kernel void by_hand(global float *x) { x[get_global_id(0)] *= x[0]; }
kernel void finish(global float *x, float by, int n) { x[get_global_id(0)] *= by * n; }"""


@pytest.fixture(scope="module")
def stages():
    return kernelscope.analyze(CASES / "stages.cl", "Turks", launch=Launch(ITEMS, 64))


@pytest.fixture(scope="module")
def forms():
    return kernelscope.analyze(FORMS, "Turks", launch=Launch(4096))


def calls(split):
    return [call.title for call in split.groups[0].whole.calls]


@pytest.mark.parametrize("parts", ["scale,shift", {"scale": {"bias": 3}, "shift": {"gain": 3}}])
def test_stages_with_fewer_arguments_stand_for_one_call(stages, parts):
    row = stages.split("fused", parts).table.iloc[0]
    assert row.speedup == pytest.approx(0.5, abs=0.05)
    assert row.whole_seconds == pytest.approx(stages.stats.est_seconds[0])


def test_a_number_in_a_name_is_no_evidence():
    report = kernelscope.analyze(NUMBERED, "Turks")
    assert not recognise_splits(report.rows)
    split = report.split("f", "f_1,f_2")
    assert calls(split) == ["f"]
    assert "slower" in split.verdict
    assert any("f_1(gain=VALUE)" in text for text in split.assumptions)


def test_the_text_is_evidence_through_macros_and_constants(forms):
    assert calls(forms.split("any_n", "made2,declared,kept")) == ["any_n(n=2)", "any_n(n=3)", "any_n(n=5)"]
    assert recognise_splits(forms.rows) == {"any_n": ["made2", "declared"]}


def test_a_stage_among_specialised_parts_adds_no_call(forms):
    split = forms.split("any_n", {"made2": None, "declared": None, "finish": {"n": 7}})
    assert calls(split) == ["any_n(n=2)", "any_n(n=3)"]
    assert split.groups[0].parts.calls[2].result.launch.args == {"n": 7}


def test_a_part_that_could_be_either_is_asked_about(forms):
    with pytest.raises(kernelscope.ArgumentError, match=r"by_hand\(\) for a stage, or by_hand\(n=VALUE\)"):
        forms.split("any_n", "made2,by_hand")
    assert len(calls(forms.split("any_n", {"made2": None, "by_hand": {}}))) == 1
    assert len(calls(forms.split("any_n", {"made2": None, "by_hand": {"n": 1}}))) == 2


def test_a_stage_has_a_launch_of_its_own(stages):
    usual, small = (stages.split("fused", {"scale": None, "shift": x}).table.iloc[0] for x in (None, Launch(100)))
    assert small.parts_seconds < 0.6 * usual.parts_seconds
    assert small.parts_alu < 0.6 * usual.parts_alu


def test_a_stage_with_no_launch_has_the_size_of_the_whole_and_not_the_reverse():
    report = kernelscope.analyze(CASES / "stages.cl", "Turks", launch={"fused": Launch(4 * ITEMS)})
    assert report.split("fused", "scale,shift").table.speedup[0] == pytest.approx(0.5, abs=0.05)
    with pytest.raises(kernelscope.ArgumentError, match="fused has a global size and scale has none"):
        report.split("scale", "fused")


def test_the_command_line_gives_a_stage_its_sizes(capsys):
    words = ["analyze", str(CASES / "stages.cl"), "-d", "Turks", "--global-size", str(ITEMS), "--split"]
    assert main([*words, "fused=scale,shift(global_size=16x16, local-size=8x8),scale"]) == 0
    assert "against scale, shift(global_size=16x16, local_size=8x8), scale" in capsys.readouterr().out
    assert main([*words, "fused=scale,shift(size=4)"]) == 2
    printed = capsys.readouterr()
    assert "3 of 3 built" in printed.out
    assert "shift cannot be given 'size'" in printed.err


@pytest.mark.slow
def test_a_split_says_that_it_assumes_trips(forms):
    assert not forms.split("any_n", "made2,declared").table.assumes_trips[0]
    assert "depends on trips, so give --arg n=VALUE to the whole" in forms.split("any_n", {"by_hand": {}}).verdict
    assert "on assumed trips" in kernelscope.analyze(CASES / "split.cl", "Turks").split().verdict
