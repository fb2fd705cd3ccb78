import pytest

from kernelscope.targets.amdgcn.instructions import parse_code


@pytest.mark.parametrize(
    ("text", "kind", "reads", "writes"),
    [
        ("v_fmac_f32_e32 v1, s2, v3", "alu", "s2 v3 v1", "v1"),
        ("v_dual_mov_b32 v1, 0 :: v_dual_fmac_f32 v0, v2, v3", "alu", "v2 v3 v0", "v1 v0"),
        ("v_add_u32_e32 v0, v1, v2", "alu", "v1 v2", "v0"),
        ("v_add_u32_e64 v0, s[2:3], v1, v2", "alu", "v1 v2", "v0 s2 s3"),
        ("v_mad_u64_u32 v[0:1], s4, v2, v3, 0", "alu", "v2 v3", "v0 v1 s4"),
        ("v_cmpx_eq_u32_e64 s0, v0", "alu", "s0 v0", ""),
        ("v_cmp_lt_i32_e64 s[0:1], -|v2|, v3", "alu", "v2 v3", "s0 s1"),
        ("v_mov_b32_sdwa v0, v1 dst_sel:BYTE_1 dst_unused:UNUSED_PRESERVE", "alu", "v1 v0", "v0"),
        ("flat_load_dwordx2 v[0:1], v[2:3]", "fetch", "v2 v3", "v0 v1"),
        ("flat_store_dword v[0:1], v2", "write", "v0 v1 v2", ""),
        ("global_load_short_d16_hi v0, v1, s[0:1]", "fetch", "v1 s0 s1 v0", "v0"),
        ("global_atomic_add v0, v1, s[0:1]", "write", "v0 v1 s0 s1", ""),
        ("global_atomic_add_u32 v2, v0, v1, s[0:1] th:TH_ATOMIC_RETURN", "write", "v0 v1 s0 s1", "v2"),
        ("buffer_atomic_add v0, off, s[0:1], 0 glc", "write", "s0 s1 v0", "v0"),
        ("image_sample_lz v0, [v4, v2], s[0:1], s[8:9] dmask:0x1", "fetch", "v4 v2 s0 s1 s8 s9", "v0"),
        ("ds_add_rtn_u32 v0, v1, v2", "local", "v1 v2", "v0"),
        ("s_waitcnt vmcnt(0) lgkmcnt(0)", "other", "", ""),
        ("v_frobnicate_f32 v0, v1", "unknown", "v1", "v0"),
    ],
)
def test_an_instruction_has_its_kind_and_registers(text, kind, reads, writes):
    (found,) = parse_code([text])
    assert (found.kind, found.reads, found.writes) == (kind, tuple(reads.split()), tuple(writes.split()))


def test_a_register_used_in_halves_is_always_named_in_halves():
    whole, half = parse_code(["v_mov_b32 v0, v1", "v_mov_b16 v0.h, v0.l"])
    assert (whole.writes, half.reads, half.writes) == (("v0.l", "v0.h"), ("v0.l",), ("v0.h",))


def test_the_first_write_to_a_lane_does_not_read_the_register():
    lines = [
        "; implicit-def: $vgpr4 : SGPR spill to VGPR lane",
        "v_writelane_b32 v4, s0, 0",
        "v_writelane_b32 v4, s1, 1",
    ]
    assert [i.reads for i in parse_code(lines, spills_sgprs=True)] == [("s0",), ("s1", "v4")]


def test_a_clause_passes_its_spill_comment_to_its_members():
    stores = [f"scratch_store_b32 {address}, v1, off" for address in ("off", "v2", "off", "off")]
    code = parse_code(["s_clause 0x2 ; 8-byte Folded Spill", *stores])
    assert [i.scratch for i in code] == [None, "spill", "array", "spill", "array"]


def test_near_and_far_branches_have_targets():
    far = ["s_getpc_b64 s[0:1]", "s_add_u32 s0, s0, (.LBB0_1-.Lpost_getpc0)&4294967295", "s_setpc_b64 s[0:1]"]
    code = parse_code([".LBB0_1:", "s_cbranch_execz .LBB0_2", *far, ".LBB0_2:", "s_endpgm"])
    assert [(i.target, i.falls_through) for i in code if i.kind == "flow"] == [(4, True), (0, False), (None, False)]
