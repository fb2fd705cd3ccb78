import re
import subprocess

import pytest
from samples import CASES

from kernelscope import analyze
from kernelscope.targets.architecture import find_llvm
from kernelscope.targets.libclc import find_libclc

BOTH = "Turks,Cypress"


def bare_clang(path, chip, *flags):
    library = find_libclc().library({"turks": "barts"}.get(chip, chip) + "-r600--")
    command = [find_llvm().clang, "-x", "cl", "-target", "r600--", f"-mcpu={chip}", "-O3", "-S", "-o", "-", path]
    command += ["-fno-crash-diagnostics", "-Xclang", "-mlink-builtin-bitcode", "-Xclang", library, *flags]
    return subprocess.run(command, capture_output=True, text=True, timeout=120)


def flagged(report, kernel, device):
    rows = report.listing(kernel, device).instructions
    return rows[rows.scratch.notna()]


def test_only_the_kernel_with_a_large_array_uses_scratch():
    report = analyze(CASES / "three_kernels.cl", BOTH)
    stats = report.stats
    assert list(stats.kernel.unique()) == ["initialize", "expand", "push_back"]
    assert list(stats.scratch_bytes) == [0, 0, 4096, 4096, 0, 0]
    assert not stats.spill_stores.any()
    accesses = flagged(report, "expand", "Turks")
    assert sorted(zip(accesses.line, accesses.kind, accesses.scratch, strict=True)) == [
        (16, "write", "array"),
        (18, "fetch", "array"),
    ]


@pytest.mark.parametrize(
    ("options", "budget", "spills"),
    [("-DN=16", 62, False), ("-DN=80", 62, True), ("-DN=80 -DGROUP=64", 124, False), ("-DN=160", 62, True)],
)
def test_register_pressure_stays_within_the_budget(options, budget, spills):
    report = analyze(CASES / "pressure.cl", BOTH, options)
    for row in report.stats.itertuples():
        assert (row.status, row.vgpr_budget, row.scratch_bytes > 0) == ("ok", budget, spills)
        assert row.vgprs <= budget
        accesses = flagged(report, "accumulate", row.device)
        assert (accesses.scratch == "spill").sum() == row.spill_stores
        assert (accesses.scratch == "reload").sum() == row.spill_loads
        assert accesses.line.between(11, 23).all()
        # Nothing else is flagged, and nothing is missed: N + 1 reads and one write are the kernel's own.
        assert row.fetch - row.spill_loads == int(re.search(r"\d+", options)[0]) + 1
        assert row.write - row.spill_stores == 1


def test_the_spiller_is_economical():
    assert 18 <= analyze(CASES / "pressure.cl", "Turks", "-DN=80").stats.scratch_regs[0] <= 26


def test_the_work_group_size_sets_the_budget():
    sizes = {"GROUP_SIZE": [64, 192, 256]}
    stats = analyze(CASES / "pressure.cl", "Turks", "-DN=80", sizes, work_group_size="GROUP_SIZE").stats
    assert list(stats.vgpr_budget) == [124, 82, 62]
    assert stats.spill_stores.is_monotonic_increasing


def test_cards_without_work_groups_have_every_register():
    report = analyze(CASES / "pressure.cl", "HD 3870", "-DN=80")
    row = report.stats.iloc[0]
    assert (row.vgpr_budget, row.scratch_bytes) == (124, 0)
    assert report.stats.work_group_size.isna().all()
    assert any("Evergreen code" in note for note in report.entries[0].result.notes)


def test_a_group_that_the_card_cannot_launch_is_unsupported():
    row = analyze(CASES / "pressure.cl", "Cedar", "-DN=4 -DGROUP=256").stats.iloc[0]
    assert row.status == "unsupported"
    assert "128" in row.message


@pytest.mark.parametrize("case", ["trig", "power", "split", "cliff"])
@pytest.mark.parametrize("chip", ["turks", "cypress"])
def test_kernels_that_need_no_rewrite_have_the_figures_of_bare_clang(case, chip):
    expected = {}
    for part in bare_clang(CASES / f"{case}.cl", chip).stdout.split(".long\t166100")[1:]:
        bundles = len(re.findall(r"^\t  \w+ +\*", part, re.MULTILINE))
        expected[re.search(r"Begin function (\w+)", part)[1]] = (int(part.split()[1]) & 0xFF, bundles)
    stats = analyze(CASES / f"{case}.cl", chip).stats
    assert [(row.vgprs, row.alu) for row in stats.itertuples()] == [expected[kernel] for kernel in stats.kernel]


def test_precise_math_costs_several_times_native():
    trig = analyze(CASES / "trig.cl", BOTH, sweep={"COS": ["cos", "native_cos"]}, kernels="bare").stats
    power = analyze(CASES / "power.cl", BOTH).stats
    assert trig[trig.COS == "cos"].alu.min() > 4 * trig[trig.COS == "native_cos"].alu.max()
    assert power[power.kernel == "precise"].alu.min() > 4 * power[power.kernel == "fast"].alu.max()


def test_a_constant_is_rematerialised_and_not_spilled():
    # Each of the 40 values is one instruction on an argument, hoisted out of the loop and live across it.
    uses = "".join(f"s = s * s + as_float(a ^ {1000 + 7 * i});" for i in range(40))
    source = f"kernel void f(global float *x, int a, int n) {{ float s = x[0]; while (n--) {{ {uses} }} x[0] = s; }}"
    free, tight = (analyze(source, "Turks", options).stats.iloc[0] for options in ("", "-max-registers=8"))
    assert free.vgprs > 8 >= tight.vgprs
    assert tight.scratch_bytes == 0


COPIES = """typedef struct { float v[200]; char tag[6]; } Big;
kernel void f(global Big *in, global float *out, int n) {
    Big copy = in[get_global_id(0)];
    int zeros[300] = {0};
    zeros[n] = 1;
    copy.v[n] += zeros[n / 2];
    in[get_global_id(0) + 1] = copy;
}"""


def test_a_block_copy_is_flagged_on_its_private_side_alone():
    rows = analyze(COPIES, "Turks").listing("f", "Turks").instructions
    memory = rows[rows.kind.isin(["fetch", "write"])]
    sides = {(row.line, row.kind, row.scratch) for row in memory.fillna({"scratch": "global"}).itertuples()}
    assert {side for side in sides if side[0] in (3, 4, 7)} == {
        (3, "fetch", "global"),
        (3, "write", "array"),
        (4, "write", "array"),
        (7, "fetch", "array"),
        (7, "write", "global"),
    }


def test_vectors_indexed_at_run_time_can_be_spilled():
    source = """kernel void f(global float16 *x, global float *out, int i) {
        float16 a = x[0], b = x[1], c = x[2];
        a[i] = b[i + 1];
        x[3] = a * c; out[0] = c[i];
    }"""
    report = analyze(source, "Turks,Cayman", "-max-registers=9")
    assert report.ok
    assert (report.stats.vgprs <= 9).all()
    assert "MOVA_INT" not in set(report.listing("f", "Turks").instructions.opcode)


def test_an_absurd_array_is_refused_with_its_size():
    row = analyze("kernel void f(global int *x) { int a[1 << 24]; a[x[0]] = 1; x[1] = a[x[2]]; }", "Turks").stats.iloc[
        0
    ]
    assert row.status == "unsupported"
    assert "67,108,864 bytes" in row.message
