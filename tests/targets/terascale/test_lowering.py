"""What LLVM's R600 back end lacks builds, and gives the right values in the simulator."""

import subprocess

import numpy as np
import pytest
from samples import CASES

import kernelscope
from kernelscope.devices import find_device
from kernelscope.execution.runtime.images import Sampler
from kernelscope.targets.architecture import find_llvm
from kernelscope.targets.terascale.late_fetches import has_late_fetch, set_predicates_last
from kernelscope.targets.terascale.libraries import target_flags
from kernelscope.targets.terascale.scratch.mir import Function, MachineBlock, parse_operation

CHIPS = pytest.mark.parametrize("device", ["Turks", "Cayman"])
PIXELS = np.arange(4 * 8 * 4, dtype=np.float32).reshape(4, 8, 4)


def run(source, args, size=1, device="Turks", options="", local_size=None):
    report = kernelscope.analyze(source, device, options)
    assert report.ok, report.stats.message[0]
    return report.simulate(report.rows[0].kernel, device, args, size, local_size)


def opcodes(source, kernel, device="Turks"):
    return kernelscope.analyze(source, device, kernels=kernel).listing(kernel, device).instructions.opcode.tolist()


def test_a_kernel_that_needs_no_rewrite_has_bare_clangs_code():
    def code(assembly):
        lines = assembly[: assembly.index(".Lfunc_end0")].splitlines()
        return [line for line in lines if line.startswith("\t") and not line.startswith("\t.")]

    llvm, source = find_llvm(), CASES / "power.cl"
    command = [llvm.clang, "-x", "cl", "-target", "r600--", "-O3", "-gline-tables-only", "-S", "-o", "-", source]
    bare = subprocess.run([*command, *target_flags(llvm, find_device("Turks"))], capture_output=True, text=True).stdout
    # A neighbour that needs support code must make no difference.
    report = kernelscope.analyze(source.read_text() + 'kernel void loud(int n) { printf("%d", n); }', "Turks")
    assert code(report.listing(report.rows[0].kernel, "Turks").assembly) == code(bare)
    assert len(code(bare)) > 100


@CHIPS
def test_images_are_read_by_texture_fetches_and_written_by_typed_stores(device):
    report = kernelscope.analyze(CASES / "awkward.cl", device, kernels="brighten")
    args = {"in": PIXELS, "out": np.zeros_like(PIXELS), "gain": 2}
    assert (report.simulate("brighten", device, args, (8, 4)).outputs["out"] == 2 * PIXELS).all()
    assert {"TEX_SAMPLE", "MEM_RAT STORE_TYPED"} <= set(report.listing("brighten", device).instructions.opcode)


@pytest.mark.parametrize("options", ["", "-cl-opt-disable"])
def test_images_and_samplers_keep_their_identity_through_helpers(options):
    source = """
    __attribute__((noinline)) float at(image2d_t image, sampler_t s, float2 p) { return read_imagef(image, s, p).x; }
    kernel void f(image2d_t a, write_only image2d_t unused, image2d_t b, sampler_t given, global float *x) {
        const sampler_t wrapping = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_NEAREST;
        const sampler_t border = CLK_ADDRESS_CLAMP | CLK_FILTER_NEAREST;
        x[0] = at(a, wrapping, (float2)(1.3f, 0.3f));
        x[1] = at(b, given, (float2)(0.3f, 0.6f));
        x[2] = at(a, border, (float2)(9.0f, 1.0f));
        x[3] = read_imagef(b, (int2)(1, 1)).y;
        x[4] = get_image_width(b) * 100 + get_image_dim(unused).y;
    }"""
    args = {"a": PIXELS, "unused": np.zeros((7, 2, 4), np.float32), "b": -PIXELS[:, :4], "x": np.ones(5, np.float32)}
    x = run(source, {**args, "given": Sampler(normalized=True)}, options=options).outputs["x"]
    assert x.tolist() == [PIXELS[1, 2, 0], -PIXELS[2, 1, 0], 0, -PIXELS[1, 1, 1], 407]


def test_integer_images_keep_their_bits():
    source = """kernel void f(image2d_t in, write_only image2d_t out) {
        int2 at = (int2)(get_global_id(0), 0);
        write_imageui(out, at, read_imageui(in, at).wzyx + 1);
    }"""
    pixels = np.array([[[1, 2, 3, 0xFFFF_FFF0], [5, 6, 7, 8]]], np.uint32)
    assert (run(source, {"in": pixels, "out": 0 * pixels}, 2).outputs["out"] == pixels[..., ::-1] + 1).all()


def test_every_kind_of_image_builds():
    source = """kernel void f(image1d_t a, image1d_buffer_t b, image1d_array_t c, image2d_array_t d, image3d_t e,
                              write_only image3d_t out, sampler_t s, int4 p) {
        write_imagef(out, p, read_imagef(a, s, 0.5f) + read_imagef(b, p.x) + read_imagef(c, s, p.xy)
                             + read_imagef(d, p) + read_imagef(e, s, convert_float4(p)) * get_image_array_size(d));
    }"""
    assert opcodes(source, "f").count("TEX_SAMPLE") == 5


@CHIPS
def test_a_global_atomic_returns_each_work_item_its_own_value(device):
    values = np.arange(-100, 156, dtype=np.int32)
    args = {"in": values, "out": np.zeros_like(values), "count": np.zeros(1, np.int32)}
    outputs = run(CASES / "dialect" / "counter.cl", args, 256, device).outputs
    assert outputs["count"][0] == 155
    assert sorted(outputs["out"][:155]) == list(range(1, 156))


def test_only_an_atomic_whose_result_is_used_returns_one():
    source = "kernel void f(global int *x) { atomic_add(x + 1, 5); x[3] = atomic_add(x + 2, 7) + atomic_dec(x + 1); }"
    assert run(source, {"x": np.int32([0, 10, 200, 0])}).outputs["x"].tolist() == [0, 14, 207, 215]
    atomics = [opcode.removeprefix("MEM_RAT ATOMIC_") for opcode in opcodes(source, "f") if "ATOMIC" in opcode]
    assert atomics == ["ADD", "ADD_RTN", "SUB_RTN"]


def test_floats_can_be_summed_by_compare_and_swap():
    source = """kernel void f(volatile global float *x) {
        int seen, old = as_int(x[1]);
        do old = atomic_cmpxchg((volatile global int *)x + 1, seen = old, as_int(as_float(old) + 0.5f));
        while (old != seen);
        if (!get_global_id(0)) x[0] = atomic_xchg(x + 2, 9.0f);
    }"""
    assert run(source, {"x": np.float32([0, 1, 4])}, 16).outputs["x"].tolist() == [4, 9, 9]


def test_printf_writes_its_arguments():
    source = r"""kernel void f(int n, float3 v) {
        printf("%d %ld %.1f %v3hlf %s %v2hhd|\n", n, (long)n << 40, v.y, v, n > 1 ? "yes" : "no", (char2)(n, -1));
    }"""
    printed = run(source, {"n": 3, "v": np.float32([1, 2.5, 3])}).printed
    assert printed == f"3 {3 << 40} 2.5 1.000000,2.500000,3.000000 yes 3,-1|\n"


def test_a_fence_waits_between_the_accesses_around_it():
    found = opcodes("kernel void f(global int *x) { x[0] = 1; mem_fence(CLK_GLOBAL_MEM_FENCE); x[0] = 2; }", "f")
    assert [opcode[:4] for opcode in found if opcode.startswith(("MEM", "WAIT"))] == ["MEM_", "WAIT", "MEM_"]


@pytest.mark.parametrize(("device", "in_hardware"), [("Turks", False), ("Cypress", True)])
def test_fma_rounds_once_with_or_without_the_instruction(device, in_hardware):
    source = "kernel void f(global float2 *x) { x[0] = fma(x[0], x[0], x[1]); }"
    x = np.float32([1 + 2**-12, 3, -(1 + 2**-11), 1])
    assert run(source, {"x": x}, device=device).outputs["x"][:2].tolist() == [2**-24, 10]
    assert ("FMA" in opcodes(source, "f", device)) == in_hardware


def test_a_vector_can_be_widened():
    source = "kernel void f(global int2 *x, global float4 *y) { y[0] = convert_float4((int4)(x[0] + x[1], 0, 0)); }"
    outputs = run(source, {"x": np.int32([1, 2, 3, 4]), "y": np.ones(4, np.float32)}).outputs
    assert outputs["y"].tolist() == [4, 6, 0, 0]


def test_an_argument_can_be_widened_unchanged():
    source = "kernel void f(float2 a, global float4 *y) { y[0] = (float4)(a, 0, 0); }"
    assert run(source, {"a": np.float32([1, 2]), "y": np.ones(4, np.float32)}).outputs["y"].tolist() == [1, 2, 0, 0]


def test_a_constant_table_can_be_chosen_at_run_time():
    source = """constant int a[] = {1, 2, 4}, b[] = {5, 6, 9};
    kernel void f(global int *x) { constant int *t = x[0] ? a : b; x[0] = t[x[1]]; }"""
    assert run(source, {"x": np.int32([0, 2])}).outputs["x"][0] == 9


def test_many_unaligned_vectors_can_be_stored():
    source = """kernel void f(global ushort *x, local ushort *t) {
        _Pragma("unroll") for (int i = 0; i < 130; i++) vstore2((ushort2)(x[0], i), i, t + x[1]);
        barrier(CLK_LOCAL_MEM_FENCE);
        x[0] = t[x[0]];
    }"""
    assert run(source, {"x": np.uint16([202, 1]), "t": 1024}).outputs["x"][0] == 100


def test_a_volatile_read_of_local_memory_may_go_unused():
    source = "kernel void f(global int *x, volatile local int4 *t) { t[0] = 4; t[1].x; x[0] = t[x[0]].y; }"
    assert run(source, {"x": np.int32([0]), "t": 64}).outputs["x"][0] == 4


@pytest.mark.parametrize("ending", ["for (;;) x[0]++;", "__builtin_trap();"])
def test_a_path_that_never_returns_leaves_the_others_working(ending):
    report = kernelscope.analyze(f"kernel void f(volatile global int *x) {{ if (x[1]) {ending} x[0] = 7; }}", "Turks")
    assert report.simulate("f", "Turks", {"x": np.int32([0, 0])}, 1).outputs["x"][0] == 7
    assert "never returns" in report.listing("f", "Turks").notes[0]


def test_a_kernel_can_end_with_a_barrier():
    source = "kernel void f(global int *x) { x[0] = 3; barrier(CLK_GLOBAL_MEM_FENCE); }"
    assert run(source, {"x": np.int32([0])}).outputs["x"][0] == 3
    assert opcodes(source, "f")[-2:] == ["GROUP_BARRIER", "CF_END"]


def test_a_jump_into_a_loop_computes_the_right_values():
    def expected(x, n=5):
        table = np.arange(128) % 7
        for trip in range(n):
            if trip or not x & 1:
                x = x // 2 + table[x & 63]
            x = x * 3 + table[(x >> 3) & 63]
        return x

    report = kernelscope.analyze(
        (CASES / "awkward.cl").read_text().replace("data[id] = x;", "data[64 + id] = x;"), "Turks"
    )
    data = report.simulate("jump_into_loop", "Turks", {"data": np.arange(128, dtype=np.int32) % 7, "n": 5}, 64)
    assert data.outputs["data"][64:].tolist() == [expected(x % 7) for x in range(64)]


A, B, C = 0x8040_FF03, 0x0100_02F0, 0x0001_0105
MEDIA = {
    "amd_bitalign(a, b, c)": ((A << 32 | B) >> 5) & 0xFFFF_FFFF,
    "amd_bytealign(a, b, c)": 0x0301_0002,
    "amd_lerp(a, b, c)": 0x4020_817A,
    "amd_sad(a, b, c)": C + 0x7F + 0x40 + 0xFD + 0xED,
    "amd_msad(a, b, c)": C + 0x7F + 0xFD + 0xED,
    "amd_sadhi(a, b, 0u)": (0x7F + 0x40 + 0xFD + 0xED) << 16,
    "amd_sad4((uint4)a, (uint4)b, 1u)": 1 + 4 * (0x7F + 0x40 + 0xFD + 0xED),
    "amd_sadw(a, b, 0u)": 0x7F40 + 0xFC13,
    "amd_qsad((ulong)a, 0u, 0ul) >> 16": 0x00C0_01BF,
    "amd_pack((float4)(amd_unpack3(a), amd_unpack0(b), 1, 2))": 0x0201_F080,
    "amd_bfm(c, 4u)": 0x1F0,
    "amd_bfe(a, 4u, 8u)": 0xF0,
    "amd_bfe((int)a, 4u, 8u)": 0xFFFF_FFF0,
    "amd_bfe((int)a, 28u, 8u)": 0xFFFF_FFF8,
    "amd_median3((uint3)(a, 0, b), (uint3)b, (uint3)c).x": B,
}


def test_amds_media_functions_give_their_documented_values():
    body = "".join(f"x[{index}] = {call};" for index, call in enumerate(MEDIA))
    source = f"kernel void f(global uint *x, uint a, uint b, uint c) {{ {body} }}"
    x = run(source, {"x": np.zeros(len(MEDIA), np.uint32), "a": A, "b": B, "c": C}).outputs["x"]
    assert dict(zip(MEDIA, x.tolist(), strict=True)) == MEDIA
    assert opcodes(CASES / "dialect" / "media_ops.cl", "rotate7").count("BIT_ALIGN_INT") == 1


def test_a_fetch_that_is_scheduled_after_a_predicate_is_found_and_put_before_it():
    assert has_late_fetch("\tALU_PUSH_BEFORE 1, @9, KC0[], KC1[]\n\tTEX 0 @34\n\t.loc\t0 3 1\n\tJUMP @18 POP:1\n")
    assert not has_late_fetch("\tTEX 0 @34\n\tALU_PUSH_BEFORE 1, @9, KC0[], KC1[]\n\tJUMP @18 POP:1\n")
    assert sunk(PREDICATE, FETCH) == [FETCH, PREDICATE]


def test_a_predicate_that_moves_keeps_the_value_that_it_tested():
    overwrite = "%0 = COPY %1"
    assert sunk(PREDICATE, overwrite) == ["%3 = COPY %0", overwrite, PREDICATE.replace("%0", "%3")]


PREDICATE, FETCH = "$predicate_bit = PRED_X %0, 554, 16", "%1 = TEX_SAMPLE %2"


def sunk(*lines):
    block = MachineBlock(
        "bb.0:", operations=[parse_operation(line) for line in (*lines, "JUMP_COND %bb.1, $predicate_bit")]
    )
    assert set_predicates_last(Function("", dict.fromkeys(range(3), "r600_reg32"), [block], {}))
    return [operation.render() for operation in block.operations[:-1]]


def test_a_half_store_that_libclc_rounds_wrongly_is_noted():
    def is_noted(rounding):
        source = f"kernel void f(global half *h, float x) {{ vstore_half{rounding}(x, 0, h); }}"
        return any("store zero" in note for note in kernelscope.analyze(source, "Turks").entries[0].result.notes)

    assert is_noted("_rtp")
    assert not is_noted("_rte")
