"""Each kind of fix, proposed for a finding that the test makes up, and then run."""

import functools
from dataclasses import replace

import pytest
from samples import CASES

import kernelscope
from kernelscope.studies.findings.note import Note
from kernelscope.studies.fixes.candidates import candidates
from kernelscope.studies.running.verifying import Verifier

LAUNCH = kernelscope.Launch(128, 64, {"n": 40, "width": 6, "other": 3})


@functools.cache
def report(device):
    return kernelscope.analyze(CASES / "fixes.cl", device, launch=LAUNCH)


def proposed(row, finding, code, topic=""):
    return [fix for fix in candidates(row, [Note(finding, "", topic=topic)]) if fix.code == code]


def applied(kernel, finding, code, topic="", device="Cypress"):
    """The lines that the first fix adds, once a run has shown that it is right."""
    row = report(device).row(kernel, device)
    fix, *_ = proposed(row, finding, code, topic)
    source = fix.build(row).source
    (fixed,) = kernelscope.analyze(source, device, launch=LAUNCH, kernels=kernel).rows
    assert Verifier(row).verify(fixed, fix.tolerance).checked == ("close" if fix.accuracy else "same")
    return [line.strip() for line in source.text.split("\n") if line not in row.source.text.split("\n")]


def test_literals_become_floats_only_where_no_double_is_meant():
    assert applied("literals", "double-literal", "float-literals", device="gfx1100") == [
        "#define BLEND(a, b) ((a) * 0.25f + (b))",
        "x[i] = x[i] > 0.1f ? x[i] * (float)WEIGHT + unused : BLEND(x[i], 2.f) * (float)M_PI;",
    ]
    assert not proposed(report("gfx1100").row("meant", "gfx1100"), "double-literal", "float-literals")


def test_an_accumulator_touches_no_element_for_a_loop_that_makes_no_trip():
    assert applied("through_macro", "accumulate-in-memory", "accumulator", "out") == [
        "if (i < n) {",
        "real sum = AT(out, i);",
        "#pragma unroll 2",
        "for (k = i; k < n; k++) sum += in[k];",
        "AT(out, i) = sum;",
        "}",
    ]


@pytest.mark.parametrize(
    "kernel", ["sometimes", "leaves", "may_be_one", "moves", "loop_in_macro", "counter_read_later"]
)
def test_no_accumulator_is_proposed_that_could_be_wrong(kernel):
    assert not proposed(report("Cypress").row(kernel, "Cypress"), "accumulate-in-memory", "accumulator", "out")


def test_padding_keeps_a_macro_whole_and_spares_an_array_that_is_pointed_into():
    assert applied("sized_by_macro", "bank-conflict", "pad-local", "t") == ["local float t[SIDE][(SIDE) + 1];"]
    assert not proposed(report("Cypress").row("flattened", "Cypress"), "bank-conflict", "pad-local", "t")


def test_a_local_histogram_is_flushed_by_work_items_that_returned():
    assert "if (get_global_id(0) % 5 == 0) goto done;" in applied(
        "returns_early", "atomic-contention", "local-histogram", "out"
    )
    row = report("Cypress").row("takes_a_ticket", "Cypress")
    assert not proposed(row, "atomic-contention", "local-histogram", "out")


def test_a_helper_is_inlined_with_its_prototype():
    assert applied("with_prototype", "not-inlined", "inline", "twice") == [
        "static inline float twice(float x);",
        "static inline float twice(float x) { return 2 * x; }",
    ]


def test_only_an_argument_that_reaches_a_divisor_becomes_a_constant():
    assert applied("divides", "integer-division", "constant-argument") == [
        "kernel void divides(global uint *x, int width, int other) {",
        "width = 6;",
    ]
    row = replace(report("Cypress").row("divides", "Cypress"), launch=None)
    assert not proposed(row, "integer-division", "constant-argument")


def only_row(source, **more):
    (row,) = kernelscope.analyze(source, "Turks", **more).rows
    return row


def test_a_function_that_an_option_names_is_changed_in_the_option():
    row = only_row(CASES / "trig.cl", options="-DCOS=cos", kernels="bare")
    (fix,) = proposed(row, "precise-math", "native-math")
    assert fix.build(row).options.macros == ("-DCOS=native_cos",)
    assert not fix.edits


def test_only_the_calls_of_the_kernel_are_renamed():
    source = """// exp(x)
    kernel void f(global float *x) { float expo = x[0]; x[1] = exp(expo); }
    kernel void g(global float *x) { x[1] = exp(x[0]); }"""
    row = only_row(source, kernels="f")
    (fix,) = proposed(row, "precise-math", "native-math")
    assert fix.build(row).source.text == source.replace("exp(expo)", "native_exp(expo)")


def test_a_required_size_is_halved_in_place_and_needs_a_run_if_data_is_shared():
    source = """kernel __attribute__((reqd_work_group_size(16, 16, 1))) void f(global float *x) {
        barrier(CLK_GLOBAL_MEM_FENCE); x[0] = 1; }"""
    row = only_row(source)
    fixes = proposed(row, "spill", "smaller-group")
    assert [fix.local_size for fix in fixes] == [(16, 8), (16, 4)]
    assert fixes[0].build(row).source.text == source.replace("16, 16", "16, 8")
    assert fixes[0].is_unsafe_unrun


def test_another_shape_of_group_leaves_the_source_as_it_is():
    source = "kernel void f(global float *x) { x[get_global_id(1) * 64 + get_global_id(0)] = 1; }"
    row = only_row(source, launch=kernelscope.Launch((64, 64), (2, 32)))
    fixes = proposed(row, "uncoalesced", "group-shape")
    assert [fix.launch(row).local_size for fix in fixes] == [(64, 1), (32, 2), (16, 4)]
    assert {fix.build(row).source.text for fix in fixes} == {source}


def test_trips_follow_their_loops_when_a_pragma_is_added():
    source = """kernel void f(global float *x, int n) {
        float sum = 0;
        for (int i = 0; i < 16; i++) sum += x[i * 64 + get_global_id(0)];
        while (sum < x[n++]) sum *= 2;
        x[0] = sum;
    }"""
    row = only_row(source, launch=kernelscope.Launch(trips={4: 9}))
    fixes = proposed(row, "code-growth", "limit-unrolling")
    assert [fix.title for fix in fixes] == [
        "Unroll the loop on line 3 only 4 times",
        "Do not unroll the loop on line 3",
    ]
    assert "        #pragma unroll 4\n        for (int i" in fixes[0].build(row).source.text
    assert fixes[0].launch(row).trips == {5: 9}
