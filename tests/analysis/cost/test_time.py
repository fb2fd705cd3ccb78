import functools

import pytest
from samples import CASES

import kernelscope
from kernelscope import Launch
from kernelscope.analysis.cost import estimate_row
from kernelscope.devices.builtin import builtin_cards
from kernelscope.records.listing import UNKNOWN_OPCODE
from kernelscope.targets.timing import timing_of

SOURCE = """
#define ID get_global_id(0)
kernel void strided(global float *out, global const float *in, int step) { out[ID] = in[ID * step]; }
kernel void banks(global float *out, int step) {
    local float tile[4096];
    tile[get_local_id(0)] = ID;
    barrier(CLK_LOCAL_MEM_FENCE);
    float sum = 0;
    #pragma unroll 4
    for (int i = 0; i < 1000; i++) sum += tile[get_local_id(0) % 64 * step + i];
    out[ID] = sum;
}
kernel void ways(global float *out, int shift, int n) {
    float x = ID;
    if (ID >> shift & 1) for (int i = 0; i < n; i++) x = x * x + 1;
    else for (int i = 0; i < n; i++) x = x * 3 - x * x;
    out[ID] = x;
}
kernel void chase(global int *next, local int *ballast) {
    int at = ID;
    for (int i = 0; i < 100; i++) at = next[ID + (at & 0) + i * get_global_size(0)] + at * at;
    next[ID] = at;
}
"""
DEVICES = ["Cypress", "Radeon RX 6900 XT", "H100"]
MANY = 1 << 24


@functools.cache
def built(device):
    return kernelscope.analyze(SOURCE, device)


def estimated(kernel, device, size=MANY, group=256, **args):
    return estimate_row(built(device).row(kernel, device), Launch(size, group, args))


@pytest.fixture(scope="module")
def trig():
    stats = kernelscope.analyze(CASES / "trig.cl", "Turks,Cypress,H100", sweep={"COS": ["cos", "native_cos"]}).stats
    return stats.set_index(["kernel", "device", "COS"]).sort_index()


def gain(stats, kernel, device):
    return stats.throughput[kernel, device, "native_cos"] / stats.throughput[kernel, device, "cos"]


@pytest.mark.parametrize("device", ["Turks", "Cypress", "H100"])
def test_a_faster_cosine_gains_little_beside_a_long_loop(trig, device):
    assert 0.99 < gain(trig, "buried", device) < 1.1


def test_a_faster_cosine_alone_gains_only_where_arithmetic_is_the_limit(trig):
    assert min(gain(trig, "bare", "Turks"), gain(trig, "bare", "Cypress")) > 2
    assert trig.bottleneck["bare", "Turks", "cos"] == "ALU"
    assert 1 <= gain(trig, "bare", "H100") < 1.15
    assert set(trig.bottleneck["bare", "H100"]) == {"memory"}


@pytest.mark.parametrize("device", DEVICES)
def test_strides_waste_bandwidth(device):
    dense, sparse = (estimated("strided", device, 4 * MANY, step=step) for step in (1, 16))
    assert sparse.bottleneck == "memory"
    assert dense.memory_bytes == pytest.approx(8, rel=0.05)
    assert sparse.seconds > 4 * dense.seconds
    assert [dense.accesses[0].efficiency, sparse.accesses[0].efficiency < 0.2] == [1, True]


@pytest.mark.parametrize("device", DEVICES)
def test_bank_conflicts_cost_time_and_padding_removes_them(device):
    plain, clashing, padded = (estimated("banks", device, step=step) for step in (1, 32, 33))
    assert clashing.bottleneck == "local memory"
    assert clashing.seconds > 3 * plain.seconds
    assert padded.seconds == pytest.approx(plain.seconds, rel=0.01)


@pytest.mark.parametrize("device", DEVICES)
def test_a_branch_costs_both_ways_only_where_a_wavefront_splits(device):
    split, whole = (estimated("ways", device, shift=shift, n=4000) for shift in (0, 6))
    assert split.seconds / whole.seconds == pytest.approx(2, rel=0.1)
    assert (max(split.splits.values()), max(whole.splits.values())) == pytest.approx((1, 0), abs=1e-6)


def test_few_resident_wavefronts_leave_latency_exposed():
    crowded, roomy = (estimated("chase", "H100", 1 << 20, 32, ballast=size) for size in (48_000, 4))
    assert crowded.bottleneck == "latency"
    assert crowded.seconds > 2 * roomy.seconds
    assert crowded.with_occupancy(0.5).seconds < crowded.seconds / 2


def test_spills_are_named_as_the_bottleneck():
    stats = kernelscope.analyze(CASES / "pressure.cl", "Turks", "-DN=80", sweep={"GROUP": [256, 64]}).stats
    assert list(stats.bottleneck == "scratch") == [True, False]
    assert stats.throughput[1] > 2 * stats.throughput[0]


def test_a_small_launch_is_mostly_overhead_and_no_size_gives_no_time():
    small = estimated("strided", "H100", 256, step=1)
    assert small.overhead_seconds < small.seconds < 2 * small.overhead_seconds
    assert estimated("strided", "H100", None, step=1).seconds is None


def test_a_bare_processor_has_no_estimate():
    stats = kernelscope.analyze(SOURCE, "gfx1103", kernels="strided").stats
    assert stats[["throughput", "est_cycles", "bottleneck"]].isna().all(axis=None)


def test_every_card_has_rates_even_for_an_unknown_opcode():
    for card in builtin_cards():
        assert timing_of(card).rate("NEW", UNKNOWN_OPCODE, card.wavefront).stall > 0
