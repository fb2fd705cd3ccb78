import pytest
from samples import CASES

from kernelscope import ArgumentError, RequirementError, analyze
from kernelscope.results.conditions import Condition

ROW = {"vgprs": 10, "sgprs": None, "occupancy": 0.5, "device": "Turks", "N": 4}


@pytest.mark.parametrize(
    ("text", "is_met"),
    [
        ("vgprs == 10 and occupancy >= 0.5", True),
        ("4 < vgprs < 10", False),
        ("vgprs / N - 1 == 1.5", True),
        ("device in ('Turks', 'Cayman') and not vgprs > -1 * -20", True),
        ("sgprs < 100", False),
        ("sgprs != 100", False),
        ("not sgprs > 100", False),
        ("sgprs not in (1, 2)", False),
        ("sgprs < 100 or device == 'Turks'", True),
        ("not (sgprs < 100 and vgprs == 0)", True),
        ("vgprs / 0 > 1", False),
    ],
)
def test_a_condition_is_met_only_if_it_is_known_to_hold(text, is_met):
    assert Condition(text, ["N"]).holds(ROW) is is_met


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("vgpr < 4", "the nearest is vgprs"),
        ("vgprs = 4", "syntax"),
        ("", "syntax"),
        ("vgprs", "not a comparison"),
        ("print('ran') == 1", "not a column"),
        ("device.lower == 1", "not a column"),
        ("9 ** 9 ** 9 > vgprs", "not a column"),
        ("device * 9 == 1", "no arithmetic"),
        ("status != 0", "text and a number"),
        ("(" * 900 + "vgprs" + ")" * 900 + " > 1", "syntax"),
    ],
)
def test_what_is_no_condition_is_refused_and_not_run(text, complaint):
    with pytest.raises(ArgumentError, match=complaint):
        Condition(text)


def test_the_error_lists_the_rows_that_fail():
    report = analyze(CASES / "three_kernels.cl", "Turks")
    report.require("occupancy >= 0.5")
    with pytest.raises(RequirementError, match=r"1 of 3 rows .*\n  expand on Turks: scratch_bytes is 4096$"):
        report.require("scratch_bytes == 0")
    with pytest.raises(RequirementError, match="sgprs is unknown"):
        report.require("sgprs < 100")
