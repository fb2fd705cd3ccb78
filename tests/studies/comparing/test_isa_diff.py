import re

import pytest
from msgspec import structs
from samples import CASES

import kernelscope
from kernelscope.studies.comparing.isa_diff import diff_listings

PREFIXES = {"Turks": "T", "gfx1100": "v", "H100": "R"}


@pytest.fixture(scope="module")
def report():
    return kernelscope.analyze(CASES / "split.cl", list(PREFIXES), kernels="fold3")


def diff(report, device, change):
    code, target = report.listing("fold3", device).code, report.row("fold3", device).entry.build.device.target
    return diff_listings(code, change(code), (target, target), ("a", "b"))


@pytest.mark.parametrize("device", PREFIXES)
def test_renaming_every_register_changes_nothing(report, device):
    def renamed(text):
        return re.sub(rf"\b{PREFIXES[device]}(\d+)\b", lambda found: f"{PREFIXES[device]}{int(found[1]) + 100}", text)

    def rename(code):
        return [
            structs.replace(
                i, text=renamed(i.text), reads=tuple(map(renamed, i.reads)), writes=tuple(map(renamed, i.writes))
            )
            for i in code
        ]

    result = diff(report, device, rename)
    assert (result.table.before != result.table.after).sum() > 50
    assert result.is_same


@pytest.mark.parametrize("device", PREFIXES)
def test_one_instruction_less_is_one_removal(report, device):
    def drop_a_store(code):
        place = next(index for index, each in enumerate(code) if each.kind == "write")
        return code[:place] + code[place + 1 :]

    counts = diff(report, device, drop_a_store).counts
    assert (counts["removed"], counts["added"], counts["moved"], counts["rewired"]) == (1, 0, 0, 0)


def counts_between(*bodies):
    source = "kernel void f(global float *x) { float a = x[get_global_id(0)], b = native_exp2(a); x[0] = BODY; }"
    return kernelscope.analyze(source, "gfx900", sweep={"BODY": bodies}).compare().isa_diff().counts


def test_another_constant_is_a_change():
    counts = counts_between("(a-b)*3.0f", "(a-b)*5.0f")
    assert counts["added"] == counts["removed"] == 1


def test_operands_that_change_places_are_not_mistaken_for_renaming():
    counts = counts_between("(a-b)*3.0f", "(b-a)*3.0f")
    assert (counts["rewired"], counts["added"]) == (1, 0)
