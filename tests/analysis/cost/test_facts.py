import functools

import pytest
from samples import CASES

import kernelscope
from kernelscope.ir.facts.locations import TAG_FILE

DEVICES = ["Turks", "gfx900", "H100"]
SOURCE = """\
float twice(float x) { return native_sqrt(x) + x; }
kernel void mixed(global float *out, global const float *in, global const int *at, global uchar *flags, int n) {
    int id = get_global_id(0);
    float x = in[id * 8];
    x += in[id * n];
    x += in[at[id]];
    x += in[n];
    #pragma unroll 1
    for (int i = 0; i < 300; i++) x = x * in[i] + 1;
    #pragma unroll 1
    for (int i = 0; i < n; i++) x = x * in[i + 9] + 2;
    if (get_group_id(0) == 3) flags[id] = 1;
    if (get_local_id(0) & 1) flags[id + n] = 2;
    out[id] = WAVE(twice(x));
}
"""


@functools.cache
def listing(device):
    return kernelscope.analyze(SOURCE, device, "-DWAVE=cos").listing("mixed", device)


@functools.cache
def awkward():
    return kernelscope.analyze(CASES / "awkward.cl", "Turks")


@pytest.mark.parametrize("device", DEVICES)
def test_trips_are_constants_or_expressions_of_arguments(device):
    loops = {loop.line: (loop.trips, loop.expression) for loop in listing(device).facts.loops if not loop.builtin}
    assert loops == {9: (300, None), 11: (None, "n")}


@pytest.mark.parametrize("device", DEVICES)
def test_only_branches_that_differ_within_a_group_are_divergent(device):
    branches = [branch for branch in listing(device).facts.branches if not branch.builtin]
    assert {branch.line for branch in branches} == {9, 11, 12, 13}
    assert {branch.line for branch in branches if branch.divergent} == {13}


@pytest.mark.parametrize("device", DEVICES)
def test_strides_between_work_items_are_told_apart(device):
    accesses = listing(device).facts.accesses
    reads = {each.line: (each.pattern, each.stride) for each in accesses if each.buffer == "in" and each.line < 8}
    assert reads == {4: ("strided", 32), 5: ("scaled", None), 6: ("irregular", None), 7: ("uniform", 0)}
    assert {each.line for each in accesses if each.store and each.bytes == 1} == {12, 13}


@pytest.mark.parametrize("device", DEVICES)
def test_calls_are_named_through_macros(device):
    calls = {(call.place.line, call.name, call.builtin) for call in listing(device).facts.calls}
    assert {(14, "cos", True), (14, "twice", False), (1, "native_sqrt", True)} <= calls


@pytest.mark.parametrize("device", DEVICES)
def test_instructions_are_tied_to_blocks_and_keep_their_lines(device):
    found = listing(device)
    assert len(found.facts.tags) == len(found.code)
    assert not any(frame.file == TAG_FILE for each in found.code for frame in each.frames)
    loop = next(loop for loop in found.facts.loops if loop.line == 9)
    tags = found.facts.blocks[loop.block].tags
    assert {each.line for each, tag in zip(found.code, found.facts.tags, strict=True) if tag in tags} - {None} == {9}


def test_irreducible_flow_and_divergent_barriers_are_found_in_the_right_kernels():
    facts = {row.kernel: row.outcome.listing().facts for row in awkward().rows}
    assert [name for name, each in facts.items() if each.irreducible] == ["jump_into_loop"]
    barriers = {name: [barrier.divergent for barrier in each.barriers] for name, each in facts.items() if each.barriers}
    assert barriers == {"reverse_in_group": [False], "barrier_in_branch": [True]}


def test_unoptimised_code_has_the_same_facts():
    facts = kernelscope.analyze(SOURCE, "gfx900", "-DWAVE= -cl-opt-disable").listing("mixed", "gfx900").facts
    assert [loop.trips for loop in facts.loops if loop.line == 9] == [300]
    assert [each.stride for each in facts.accesses if each.line == 4 and each.buffer == "in"] == [32]
