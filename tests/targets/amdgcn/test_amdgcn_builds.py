import re

import pytest
from samples import CASES

import kernelscope
from kernelscope.targets.amdgcn.assembly import parse_kernels

PRESSURE = CASES / "pressure.cl"
CALLS = """
__attribute__((noinline)) float twice(float x) { return sin(x) * 2; }
kernel void f(global float *x) { x[get_global_id(0)] = twice(x[0]) + twice(x[1]); }
"""


def only(source, device, **settings):
    report = kernelscope.analyze(source, device, **settings)
    return report.stats.iloc[0], report.rows[0].outcome.listing()


def labels(listing):
    return {(i.scratch, i.scratch_label) for i in listing.code if i.scratch}


@pytest.mark.parametrize("device", ["Tahiti", "gfx900", "gfx1201"])
def test_a_private_array_is_no_spill(device):
    row, listing = only(CASES / "three_kernels.cl", device, kernels="expand")
    assert (row.spill_stores, labels(listing)) == (0, {("array", None)})
    assert row.scratch_bytes >= 4096
    assert {i.line for i in listing.code if i.scratch} == {16, 18}


def test_a_large_group_lowers_the_budget_and_spills():
    (roomy, _), (tight, listing) = (only(PRESSURE, "gfx900", options="-DN=20", work_group_size=n) for n in (64, 1024))
    assert (roomy.vgpr_budget, roomy.spill_stores) == (256, 0)
    assert (tight.vgpr_budget, tight.vgprs, tight.work_group_size) == (64, 64, 1024)
    assert tight.spill_stores == listing.assembly.count("Folded Spill") > 0
    assert "256 or fewer lifts" in listing.figures.budget_reason


@pytest.mark.parametrize("device", ["gfx1100", "gfx942"])
def test_a_register_cap_is_the_budget(device):
    row, listing = only(PRESSURE, device, options="-DN=20 -max-registers=64")
    assert row.vgpr_budget == 64 >= listing.residency.registers[0].used
    assert row.spill_stores > 0


def test_spills_to_agprs_have_their_own_label_and_use_no_memory():
    row, listing = only(PRESSURE, "MI100", options="-DN=66")
    assert labels(listing) == {("spill", "VGPR to AGPR"), ("reload", "VGPR from AGPR")}
    assert (row.scratch_bytes, row.spill_stores) == (0, 0)
    assert min(row.register_spills, row.agprs) > 0
    assert listing.instructions.scratch.isna().all()


def test_spills_of_sgprs_have_their_own_label():
    clobbers = ", ".join(f'"s{number}"' for number in range(100))
    source = f'kernel void f(global int *x, int a) {{ x[a] = 1; __asm volatile("" ::: {clobbers}, "memory"); *x = a; }}'
    row, listing = only(source, "gfx900")
    assert labels(listing) == {("spill", "SGPR to lane"), ("reload", "SGPR from lane")}
    assert row.register_spills == int(re.search(r"sgpr_spill_count: (\d+)", listing.assembly)[1])


@pytest.mark.parametrize(("options", "wavefront"), [("", 32), ("-mwavefrontsize64", 64)])
def test_occupancy_is_the_compilers_in_both_wave_sizes(options, wavefront):
    row, listing = only(PRESSURE, "gfx1100", options=f"-DN=30 {options}")
    assert row.wavefront == wavefront
    assert row.waves == parse_kernels(listing.assembly)["accumulate"].compiler_waves < 16


def test_local_memory_can_leave_gcn1_few_waves():
    row, _ = only("kernel void f(global int *x) { local int a[8000]; a[*x] = 1; barrier(1); *x = a[x[1]]; }", "Tahiti")
    assert (row.status, row.waves, row.limiter) == ("ok", 1, "local memory")


def test_a_called_function_is_listed_and_counted():
    row, listing = only(CALLS, "gfx1030")
    calls = [i for i in listing.code if i.opcode == "s_swappc_b64"]
    assert len(calls) == 2
    assert all(listing.code[call.target - 1].opcode == "s_endpgm" for call in calls)
    assert row.vgprs == int(re.search(r"vgpr_count: +(\d+)", listing.assembly)[1])


@pytest.mark.parametrize("group", [None, 64])
def test_printf_is_linked(group):
    _, listing = only(CASES / "dialect" / "print_and_fence.cl", "gfx1100", work_group_size=group)
    assert any("atomic" in i.opcode for i in listing.code)


def test_builtins_take_generic_pointers():
    source = """kernel void f(global atomic_int *c, global float *x) {
        int old = 1;
        float4 whole;
        atomic_compare_exchange_strong_explicit(c, &old, 2, memory_order_relaxed, memory_order_relaxed);
        vstore4(fract(vload4(0, (float *)x), &whole) + whole, atomic_fetch_add(c, old), (float *)x);
    }"""
    row, listing = only(source, "gfx1100", options="-cl-std=CL2.0")
    assert row.status == "ok", row.message
    assert {"global_atomic_cmpswap_b32", "global_store_b128"} <= set(listing.opcodes)


def test_an_image_read_is_a_texture_instruction_or_unsupported():
    report = kernelscope.analyze(CASES / "awkward.cl", "gfx1100,gfx942", kernels="brighten")
    assert list(report.stats.status) == ["ok", "unsupported"]
    assert "texture" in set(report.listing("brighten", "gfx1100").instructions.query("kind == 'fetch'").unit)


@pytest.mark.parametrize(
    ("body", "complaint"),
    [
        ("local int a[9000]; a[*x] = 1; barrier(1); *x = a[x[1]];", "local memory"),
        ('__asm volatile("v_dot4_i32_i8 v0, v1, v2, v3");', "not supported"),
        ("*x = __builtin_amdgcn_workitem_id_x() + absent(1);", "absent on line 2"),
    ],
)
def test_what_the_chip_cannot_do_is_unsupported(body, complaint):
    source = f"__attribute__((overloadable)) int absent(int);\nkernel void f(global int *x) {{ {body} }}"
    row, _ = only(source, "Tahiti")
    assert row.status == "unsupported"
    assert complaint in row.message
