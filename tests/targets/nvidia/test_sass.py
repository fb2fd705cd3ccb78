import pytest

from kernelscope.targets.nvidia.ptx import with_version_of, with_whole_calls
from kernelscope.targets.nvidia.ptxas_log import Usage, parse_log
from kernelscope.targets.nvidia.sass import parse_sass


def code(*lines):
    text = (line if line.endswith(":") else f"  /*{16 * n:04x}*/  {line} ;" for n, line in enumerate(lines))
    return parse_sass("\n".join(text)).code


@pytest.mark.parametrize(
    ("after", "is_read"),
    [
        (["STG.E [R4.64], R0"], True),
        (["@!P0 MOV R0, 0x3", "STG.E [R4.64], R0"], False),
        (["@P0 STG.E [R4.64], R0", "EXIT"], False),
        (["ISETP.EQ.AND P0, PT, R2, RZ, PT", "@P0 STG.E [R4.64], R0"], True),
    ],
)
def test_a_guarded_write_reads_its_destination_if_the_old_value_can_show(after, is_read):
    assert ("R0" in code("MOV R0, 0x1", "@P0 MOV R0, 0x2", *after)[1].reads) == is_read


def test_branches_have_targets_and_padding_is_dropped():
    table = 'BRX R2 -0x20 (*"BRANCH_TARGETS .L_a,.L_b"*)'
    found = code(".L_a:", "@P0 BRA `(.L_b)", "BRA P1, `(.L_a)", table, ".L_b:", "EXIT", ".L_c:", "BRA `(.L_c)", "NOP")
    expected = [(3, (), True), (0, (), True), (0, (3,), False), (None, (), False)]
    assert [(i.target, i.more_targets, i.falls_through) for i in found] == expected


def test_an_argument_is_no_fetch_and_a_strange_opcode_is_unknown():
    found = code("LDC R1, c[0x0][0x28]", "LDC R2, c[0x3][R0]", "LD.E R0, [R2]", "FROB R0, R1")
    assert [i.kind for i in found] == ["other", "fetch", "fetch", "unknown"]


def test_a_log_gives_the_kernels_that_it_reports_in_full():
    log = """ptxas info    : Compiling entry function 'a' for 'sm_80'
ptxas info    : Function properties for a
    16 bytes stack frame, 4 bytes spill stores, 8 bytes spill loads
ptxas info    : Used 40 registers, used 1 barriers, 48 bytes cumulative stack size, 512 bytes smem, 368 bytes cmem[0]
ptxas info    : Compiling entry function 'b' for 'sm_80'
ptxas info    : Function prop"""
    assert parse_log(log) == [("a", Usage("sm_80", 40, 512, 48, 4, 8))]


def test_ptx_from_a_newer_driver_is_given_a_version_that_ptxas_reads():
    complaint = "ptxas k.ptx, line 9; fatal   : Unsupported .version 9.3; current version is '9.0'"
    assert with_version_of(".version 9.3\n.target sm_90\n", complaint) == ".version 9.0\n.target sm_90\n"


def test_a_debug_label_is_moved_out_of_a_call():
    head, label, tail = "\tcall.uni (retval0), \n", "$L__tmp1:\n", "\tvprintf, \n\t(\n\tparam0\n\t);\n$L__tmp2:\n"
    assert with_whole_calls(head + label + tail) == label + head + tail
