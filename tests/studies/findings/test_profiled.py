"""Findings on a report that has a profile."""

import numpy as np
import pytest

import kernelscope

SOURCE = """kernel void k(global float *out, global int *keys, global int *bins, global int *trips, int rare) {
    local float tile[1024];
    int id = get_global_id(0), key = keys[id], own = get_local_id(0);
    for (int i = own; i < 1024; i += 64) tile[i] = i;
    barrier(CLK_LOCAL_MEM_FENCE);
    float x = out[65536 + key];
    for (int i = 0; i < 16; i++) x += tile[(key + i) % 1024];
    for (int i = trips[id]; i > 0; i--) x = x * x + i;
    atomic_add(&bins[key], own);
    if (rare) {
        float table[64];
        for (int i = 0; i < 64; i++) table[i] = out[id * 64 + i];
        x = pow(x, table[key % 64]);
    }
    out[id] = x;
}"""
ITEMS = 1 << 14
IDS = np.arange(ITEMS, dtype="i4")
DEVICES = ["Turks", "gfx1100", "gfx1103", "H100"]  # the third has no known rates, and so no estimate


@pytest.fixture(scope="module")
def report():
    return kernelscope.analyze(SOURCE, DEVICES)


def findings(report, **changes):
    args = {"out": np.zeros(1 << 20, "f4"), "keys": IDS, "bins": np.zeros(1 << 19, "i4"), "trips": IDS * 0 + 4}
    found = report.profile(args | {"rare": 0} | changes, ITEMS, 64).findings
    assert not found["message"].str.contains("assum").any()
    return found[found["code"] != "low-occupancy"]


def of(found, code, line, devices=DEVICES):
    chosen = found[(found["code"] == code) & (found["line"] == line)]
    assert set(chosen["device"]) >= set(devices)
    return chosen.set_index("device")


def test_code_that_never_ran_has_no_findings(report):
    assert {"private-array", "precise-math", "uncoalesced"} <= set(report.findings["code"])
    assert findings(report).empty
    assert {"private-array", "precise-math", "uncoalesced"} <= set(findings(report, rare=1)["code"])


def test_addresses_from_data_are_judged_by_their_sectors_and_banks(report):
    found = findings(report, keys=IDS * 32)
    assert "took 32 sectors of 32 bytes, where 4 would" in of(found, "uncoalesced", 6).loc["H100", "message"]
    assert "took 32 passes" in of(found, "bank-conflict", 7).loc["H100", "message"]
    assert "atomic-contention" not in set(found["code"])


def test_a_bounds_check_and_a_small_struct_are_no_findings_but_vectors_far_apart_are():
    source = """typedef struct { float x, y, z; } Point;
    kernel void k(global Point *points, global float4 *rows, int step) {
        int id = get_global_id(0);
        if (id < 128) points[id + 128] = points[id], rows[id * step] *= 2; }"""
    report = kernelscope.analyze(source, "Turks,H100")
    args = {"points": np.ones(1024, "f4"), "rows": np.ones(8192, "f4")}
    assert report.profile(args | {"step": 1}, 1024, 256).findings.query("code != 'small-launch'").empty
    messages = report.profile(args | {"step": 16}, 1024, 256).findings.query("code != 'small-launch'").message
    assert messages.str.contains("rows took").tolist() == [True] * 4


def test_atomics_on_one_address_collide(report):
    found = findings(report, keys=IDS * 0)
    h100 = of(found, "atomic-contention", 9, ["gfx1103", "H100"]).loc["H100"]
    assert "32 lanes of a wavefront named one address, and 256 work-groups" in h100["message"]
    assert h100["gain"] > 2
    assert set(found["code"]) == {"atomic-contention"}


def test_the_queue_of_a_histograms_groups_is_not_hidden_by_its_local_collisions():
    source = """kernel void k(global const int *keys, global int *sums) {
        local int bins[256];
        bins[get_local_id(0)] = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&bins[keys[get_global_id(0)]]);
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_add(&sums[get_local_id(0)], bins[get_local_id(0)]); }"""
    args = {"keys": np.zeros(1 << 18, "i4"), "sums": np.zeros(256, "i4")}
    found = kernelscope.analyze(source, "H100").profile(args, 1 << 18, 256).findings
    assert "Launch fewer work-groups" in of(found, "atomic-contention", 7, ["H100"]).loc["H100", "message"]


def test_uneven_lanes_and_uneven_groups_are_told_apart(report):
    lanes = findings(report, trips=np.where(IDS % 32, 4, 324).astype("i4"))
    assert "about 14 trips, and the mean wavefront 324" in of(lanes, "divergent-branch", 8).loc["Turks", "message"]
    assert "uneven-work" not in set(lanes["code"])
    groups = findings(report, trips=np.where(IDS < 64, 40_000, 4).astype("i4"))
    assert "about 40,000 trips" in of(groups, "uneven-work", 8).loc["H100", "message"]
    assert "divergent-branch" not in set(groups["code"])
