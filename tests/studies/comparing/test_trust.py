"""Verdicts go by the model's error. These tests have a table of their own, so that the real one can change."""

import pytest
from msgspec import structs

import kernelscope
from kernelscope.devices import find_device
from kernelscope.devices.builtin import builtin_cards
from kernelscope.results import figures
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.fixes.fixes import Fix
from kernelscope.studies.fixes.trials import FixTrial
from kernelscope.targets import accuracy
from kernelscope.targets.accuracy import ModelAccuracy, accuracy_of
from kernelscope.views.document.text import as_brief_text
from kernelscope.views.overview import Overview
from kernelscope.views.page import page_blocks
from kernelscope.views.studies.studies import study_blocks

TABLE = (
    ModelAccuracy("Hopper", "H100", "real kernels", True, 0.12, 0.08),
    ModelAccuracy("GCN5", "MI50", "real kernels", False, 0.33, 0.4),
    ModelAccuracy("Northern Islands", "HD 6970", "peak rates", True, 0.03),
)
SOURCE = """kernel void f(global float *x) {
    float v = x[get_global_id(0)];
    #pragma unroll 1
    for (int i = 0; i < N; i++) v = v * v + 1;
    x[get_global_id(0)] = v;
}"""


@pytest.fixture
def own_table(monkeypatch, tmp_path):
    monkeypatch.setattr(accuracy, "accuracy_table", lambda: TABLE)
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path))
    caches = accuracy_of, figures._remembered
    for each in caches:
        each.cache_clear()
    yield
    for each in caches:
        each.cache_clear()


def test_the_real_table_is_whole():
    rows = accuracy.accuracy_table()
    assert len({row.family for row in rows}) == len(rows)
    assert {row.family for row in rows} <= {card.family for card in builtin_cards()}
    assert all(row.cards and row.kernels and row.time_error and row.margin > 0 for row in rows)


def test_a_card_has_its_own_family_and_cannot_claim_another():
    assert accuracy_of(find_device("RX 580")).family == "GCN4"
    assert accuracy_of(structs.replace(find_device("gfx1100"), family="Hopper")).family == "RDNA3"


def test_an_unknown_error_is_missing_and_takes_the_largest_margin(own_table):
    report = kernelscope.analyze(SOURCE, "H100,Turks,gfx1100", "-DN=9")
    assert report.stats.time_error.fillna(-1).tolist() == [0.12, -1, -1]
    assert report.stats.speedup_margin.tolist() == [0.08, 0.4, 0.4]
    assert "12% in time and 8% in speed-up" in repr(report.estimate("f", "H100"))
    assert "only on peak rates, so its error on real kernels is unknown" in repr(report.estimate("f", "Turks"))
    assert (
        "The model's median error in time is 12% on H100 (fitted); unknown on Turks (held only against peak rates); "
        "unknown on gfx1100 (never held against hardware)."
    ) in as_brief_text(page_blocks(Overview(report)))


def test_one_difference_is_clear_in_one_family_and_too_close_in_another(own_table):
    comparison = kernelscope.analyze(SOURCE, "H100,Turks", sweep={"N": [5000, 4000]}).compare()
    assert comparison.changes.verdict.tolist() == ["faster", "too close to tell"]
    assert comparison.changes.speedup_margin.tolist() == [0.08, 0.4]
    shown = as_brief_text(study_blocks(comparison))
    assert "within 8% on H100" in shown
    assert "within 40% on Turks (assumed: held only against peak rates)" in shown


def test_two_families_are_compared_by_the_wider_margin(own_table):
    assert kernelscope.analyze(SOURCE, "H100,MI50", "-DN=9").compare().changes.speedup_margin.tolist() == [0.4]


def test_only_identical_code_is_the_same():
    changes = kernelscope.analyze(SOURCE, "Turks", sweep={"N": ["5000", "(5000)", "5001"]}).compare().changes
    assert changes.verdict.tolist() == ["the same", "too close to tell"]


def test_advice_refuses_a_gain_within_the_error(own_table):
    rows = kernelscope.analyze(SOURCE, "H100,Turks", sweep={"N": [5000, 4000]}).rows
    trials = [FixTrial(Fix("smaller-group", "Any"), Pair(*rows[at : at + 2], ("a", "b"))) for at in (0, 2)]
    assert [trial.objection for trial in trials] == [None, "is too close to tell"]


def test_a_finding_stays_though_its_gain_is_too_close_to_tell():
    source = SOURCE.replace("x[get_global_id(0)] = v", "x[get_global_id(0) * 16] = v")
    report = kernelscope.analyze(source, "Turks", "-DN=50000")
    assert report.findings[["code", "verdict"]].to_numpy().tolist() == [["uncoalesced", "too close to tell"]]
    assert "gain too close to tell" in as_brief_text(page_blocks(Overview(report)))
