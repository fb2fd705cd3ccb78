from pathlib import Path

import pandas as pd
import pytest
from samples import CASES

import kernelscope
from kernelscope.analysis.paths import measure_paths
from kernelscope.records.listing import Instruction
from kernelscope.targets.architecture import syntax_of

SAMPLES = Path(__file__).with_name("samples")


def paths(*code):
    """Each instruction is a cost, or an opcode with its target."""
    instructions = [
        Instruction("", "", "alu")
        if isinstance(each, int)
        else Instruction("", each[0], "flow", target=each[1], falls_through=each[0] != "goto")
        for each in code
    ]
    found = measure_paths(
        instructions, [[each if isinstance(each, int) else 0 for each in code]], syntax_of("terascale")
    )
    return found.cheapest[0], found.mean[0], found.most_expensive[0]


def test_a_wavefront_runs_one_side_of_a_branch():
    # 4 bundles outside, 1 and 5 on the sides. Of the 3 fetches, the one in a VTX clause is not timed.
    row = kernelscope.load(SAMPLES / "branchy.isa", "HD 5870").classic().iloc[0]
    assert (row.Min, row.Max, row.Avg, row["Est Cycles"]) == (0.8, 0.9, 0.8, 0.8)
    assert row["ALU:Fetch"] == 7 / 2 / 4
    assert (row.BottleNeck, row["Threads\\Clock"], row.Throughput) == ("TEX", 40, 850 * 40)


def test_a_loop_counts_once_and_says_so():
    row = kernelscope.load(SAMPLES / "r700_loop.isa", "HD 4870").classic().iloc[0]
    assert (row.Min, row.Max, row.BottleNeck) == (0.5, 0.5, "ALU Ops")
    assert "each loop once" in row.basis


def test_a_branch_nested_in_the_first_side_does_not_lead_into_the_second():
    assert paths(("JUMP", 4), 1, ("JUMP", 4), 2, ("ELSE", 6), 10, 100) == (101, 106, 110)


def test_a_loop_is_left_at_its_end_even_if_it_is_tested_at_its_start():
    assert paths(1, ("branch", 4), 10, ("goto", 1), 100) == (111, 111, 111)


def test_a_loop_with_two_entries_has_paths():
    assert paths(("branch", 2), 1, 10, ("branch", 1), 100)[2] == 110


def test_fresh_builds_get_the_same_arithmetic():
    report = kernelscope.analyze(CASES / "power.cl", "HD 5870,HD 6870,Tahiti,MI300X", kernels="precise")
    classic, stats = report.classic(), report.stats
    assert classic.Name.tolist() == stats.device.tolist()
    assert classic.ALU.tolist() == stats.alu.tolist()
    assert classic.Throughput[0] == pytest.approx(850 * 320 / stats.alu[0])
    assert classic["Est Cycles"][1] == pytest.approx(stats.alu[1] * 32 / 224)
    assert classic.Throughput.notna().all()
    assert pd.isna(classic["Est Cycles"][3])  # a card without ROPs has no such cycle


def test_a_table_keeps_the_figures_that_it_printed():
    classic = kernelscope.load(SAMPLES / "ska.csv").classic()
    assert classic.iloc[1, 1:14].tolist() == [12, 3, 2.5, 4.5, 3.5, 48, 5, 2, 3.5, 1.75, "ALU Ops", 9.14, 7771]
    assert classic.iloc[2, 1:14].isna().all()
