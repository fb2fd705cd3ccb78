"""Source that vendors' compilers took builds, computes what it meant, and says which fix-its it got."""

import numpy as np
import pytest
from samples import CASES

import kernelscope
from kernelscope.errors import CompileError


def notes_of(report):
    return "\n".join(report.rows[0].entry.result.notes)


def first_output(report, **args):
    return report.simulate(report.rows[0].kernel, "Turks", {"x": np.array([5, 0], np.int32), **args}, 1).outputs["x"][0]


@pytest.mark.parametrize("path", sorted((CASES / "dialect").glob("[!g]*.cl")), ids=lambda path: path.stem)
def test_each_dialect_case_builds(path):
    assert kernelscope.analyze(path, "Turks").stats.status.tolist() == ["ok"]


TOLERATED = {
    "access qualifier": ("\nkernel void f(__write_only global int *x) { x[0] *= 2; }", 10, "Line 2: An access"),
    "qualifier in a macro": (
        "#define OUT write_only global\nkernel void f(OUT int *x) { x[0] *= 2; }",
        10,
        "Line 1: An access",
    ),
    "qualifier after accents": ("/* é ü */ kernel void f(read_write global int *x) { x[0]++; }", 6, "An access"),
    "float condition": ("kernel void f(global int *x) { float a = x[0]; x[0] = a * 2 ? 3 : 4; }", 3, "compared with"),
    "address space on a value": (
        "int g(global int *p, constant int n) { return *p + n; }\nkernel void f(global int *x) { *x = g(x, 2); }",
        7,
        "Line 1: An address space",
    ),
    "main": ("kernel void main(global int *x) { x[0]++; }", 6, "`main`"),
    "const table": (
        "const int t[] = {1, 2, 3};\nkernel void f(global int *x) { x[0] = t[x[0] & 1]; }",
        2,
        "`constant`",
    ),
    "static const": ("kernel void f(global int *x) { static const int t[] = {7, 8}; x[0] = t[x[1]]; }", 7, "`static`"),
    "static kernel": ("static kernel void f(global int *x) { x[0]++; }", 6, "`static`"),
    "mixed integers": ("kernel void f(global int *x) { x[0] = min(x[0], 3u) + max(get_global_id(0), 1); }", 4, "sum"),
    "stray unroll": ("kernel void f(global int *x) {\n#pragma unroll\nx[0]++;\n}", 6, "unroll"),
    "inner local": (
        "kernel void f(global int *x) {\nif (x[0]) {\nlocal int t[4];\nt[x[1]] = 9; x[0] = t[0];\n}\n}",
        9,
        "Line 3: A `local`",
    ),
    "pointer types": (
        "kernel void f(global int *x) { global float *p = x; p[0] = 2.0f; }",
        0x4000_0000,
        "pointer-types",
    ),
    "chained comparison": ("kernel void f(global int *x) { x[0] = 0 < x[0] < 3; }", 1, "parentheses"),
    "wide scalar": (
        "kernel void f(global int *x) { uint n = 2; int2 v = (int2)x[0] * n; v = (n + 1) + v; x[0] = v.y; }",
        13,
        "scalar that is wider",
    ),
    "static C++": (
        "template <class T> struct Box { T v; T twice() { return 2 * v; } };\n"
        "kernel void f(global int *x) { Box<int> box = {x[0]}; x[0] = box.twice(); }",
        10,
        "C++",
    ),
    "bit-field": ("kernel void f(global int *x) { struct { uint a : 2; } s = {x[0]}; x[0] = s.a; }", 1, "bit-field"),
    "long long": ("kernel void f(global int *x) { x[0] = sizeof(unsigned long long) + sizeof(1ULL); }", 16, "64 bits"),
    "popcnt": ("kernel void f(global int *x) { x[0] = popcnt(x[0]); }", 2, "popcount"),
    "counter": ("kernel void f(counter32_t x) { atomic_inc(x); }", 6, "counter32_t"),
}


@pytest.mark.parametrize(("source", "expected", "note"), TOLERATED.values(), ids=TOLERATED)
def test_what_vendors_tolerated_runs_and_is_noted(source, expected, note):
    report = kernelscope.analyze(source, "Turks")
    assert first_output(report) == expected
    assert note in notes_of(report)


def test_size_t_and_bool_arguments_become_integers():
    report = kernelscope.analyze("kernel void f(global int *x, const size_t n, bool on) { x[0] = on * n; }", "Turks")
    assert first_output(report, n=7, on=1) == 7


def test_a_write_only_image_keeps_its_qualifier_beside_a_pointer_that_loses_one():
    source = "kernel void f(write_only image2d_t out, read_only global float4 *x) { write_imagef(out, (int2)0, *x); }"
    assert kernelscope.analyze(source, "Turks").ok


def test_plain_inline_builds_without_optimisation():
    report = kernelscope.analyze(CASES / "dialect" / "helpers.cl", "Turks", "-cl-opt-disable")
    assert report.simulate("powers", "Turks", {"data": np.float32([3])}, 1).outputs["data"][0] == 27
    assert "`inline`" in notes_of(report)


def test_opt_disable_keeps_loops_that_would_be_folded():
    source = "kernel void f(global int *x) { int s = 0; for (int i = 0; i < 4; i++) s += i; x[0] = s; }"
    report = kernelscope.analyze(source, "Turks", "-cl-opt-disable")
    assert "LOOP_START" in report.listing("f", "Turks").assembly
    assert first_output(report) == 6


def test_opencl_1_1_has_catalysts_printf_and_static():
    source = 'static int g() { return 3; } kernel void f() { printf("%d", g()); }'
    assert kernelscope.analyze(source, "Turks", "-cl-std=CL1.1").simulate("f", "Turks", {}, 1).printed == "3"


def test_stdint_comes_from_clang_and_not_from_this_machine():
    assert kernelscope.analyze("#include <stdint.h>\nkernel void f(global uint64_t *x) { *x = 1; }", "Turks").ok


def test_an_uninitialised_sum_is_warned_of():
    report = kernelscope.analyze("kernel void f(global float *x) { float s; s += x[1]; x[0] = s; }", "Turks")
    assert "'s' is uninitialized" in report.rows[0].entry.result.log


def test_clean_source_gets_no_note_about_the_language():
    assert len(kernelscope.analyze(CASES / "power.cl", "Turks").rows[0].entry.result.notes) == 1


@pytest.mark.parametrize(
    ("device", "condition"),
    [
        ("Turks", "__Turks__ && __GPU__ && !__Cypress__ && __IMAGE_SUPPORT__ && cl_amd_printf && !cl_khr_fp64"),
        ("FireStream 9270", "__ATI_RV770__ && __RV770__ && !__Juniper__ && !cl_khr_byte_addressable_store"),
    ],
)
def test_the_preprocessor_sees_the_device(device, condition):
    assert kernelscope.analyze(f"#if {condition}\nkernel void f(global int *x) {{ *x = 1; }}\n#endif", device).ok


def test_enabling_a_catalyst_extension_gives_no_warning():
    assert kernelscope.analyze(CASES / "dialect" / "media_ops.cl", "Turks").rows[0].entry.result.log == ""


def test_a_real_error_keeps_its_line_after_bending():
    with pytest.raises(CompileError, match=r"source:3:\d+: error: use of undeclared identifier 'y'") as raised:
        kernelscope.analyze("kernel void f(read_only global int *x)\n{\n    x[0] = y;\n}", "Turks")
    assert "error: access qualifier" not in str(raised.value)


def test_a_missing_macro_is_pointed_out():
    with pytest.raises(CompileError, match="-D TILE="):
        kernelscope.analyze("kernel void f(global int *x) { x[0] = TILE; }", "Turks")
