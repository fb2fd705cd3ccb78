"""Launches that leave the card idle, kernels near its peaks, and remedies that a trial has refuted."""

import pytest

import kernelscope
from kernelscope import Launch
from kernelscope.studies.findings.codes import ALIASES, CODES, FAULTS, GAPS
from kernelscope.studies.findings.table import MAX_MODELLED, findings_frame, findings_of

BUSY = """kernel void busy(global float *out) {
    float a = get_global_id(0), b = a + 1, c = a + 2, d = a + 3;
    #pragma unroll 32
    for (int i = 0; i < 8192; i++) a = a * a + 1, b = b * b + 1, c = c * c + 1, d = d * d + 1;
    out[get_global_id(0)] = a + b + c + d;
}"""
STREAMS = """#define ID get_global_id(0)
kernel void copy(global const float4 *in, global float4 *out) { out[ID] = in[ID]; }
kernel void hidden(global const float4 *in, global float4 *out, int n) { out[ID] = in[ID] + (int)ID / n; }
kernel void sparse(global const float *in, global float *out) { out[ID] = in[ID * 16]; }
kernel void gather(global const int *in, global int *out) { out[ID] = in[in[ID]]; }
kernel void faulty(global const float4 *in, global float4 *out) { if (ID & 1) barrier(1); out[ID] = in[ID]; }
"""
TILE = """kernel void k(global float *out) {
    local float tile[64 * PITCH];
    int own = get_local_id(0);
    tile[own * PITCH] = own;
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = tile[(63 - own) * PITCH];
}"""


def found(source, device, *sizes):
    return kernelscope.analyze(source, device, launch=Launch(*sizes)).findings.set_index("code")


def test_too_few_groups_gain_what_a_full_launch_has():
    few, full = (kernelscope.analyze(BUSY, "H100", launch=Launch(groups * 256, 256)) for groups in (8, 132 * 64))
    (note,) = few.findings.itertuples()
    assert note.code == "small-launch"
    assert "124 of them are idle" in note.message
    estimate = few.rows[0].estimate
    spread = 8 * 256 / (full.stats.throughput[0] * 1e6) + estimate.overhead_seconds
    assert note.gain == pytest.approx(estimate.seconds / spread, rel=0.1)
    assert "small-launch" not in set(full.findings.code)
    assert "small-launch" not in found(BUSY, "H100").index


@pytest.mark.slow
def test_one_group_too_many_makes_a_costly_last_round():
    source = BUSY.replace("{", "{ local float room[8000]; room[get_local_id(0)] = 0; barrier(1);", 1)
    source = source.replace("a + b", "room[(int)a] + b")
    assert "small-launch" not in found(source, "Cypress", 20 * 256, 256).index
    assert "the last of 2 rounds has only 1" in found(source, "Cypress", 21 * 256, 256).message["small-launch"]


@pytest.mark.slow
def test_a_group_that_fills_a_quarter_of_a_wavefront_loses_the_rest():
    note = found(BUSY, "MI50", 1 << 22, 16).loc["small-group"]
    assert "48 of the 64 lanes" in note.message
    assert note.gain == pytest.approx(4, rel=0.2)
    assert "small-group" not in found(BUSY, "MI50", 1 << 22, 64).index


def test_a_kernel_near_the_bandwidth_is_told_only_that_and_its_faults():
    report = kernelscope.analyze(STREAMS, "Cypress,MI50,H100")
    for _, rows in report.findings.groupby("device"):
        codes = rows.groupby("kernel").code.agg(set)
        assert codes["copy"] == codes["hidden"] == {"near-roofline"}
        assert codes["faulty"] == {"divergent-barrier", "near-roofline"}
        assert codes["sparse"] == {"uncoalesced"}
        assert "gather" not in codes
    assert (report.stats.query("kernel == 'sparse'").bandwidth_share > 0.7).any()
    assert report.findings.query("code == 'near-roofline'").gain.isna().all()
    assert "gain unknown" not in report.to_html()


@pytest.mark.slow
def test_arithmetic_is_near_its_peak_only_if_it_is_needed():
    assert "peak in single precision" in found(BUSY, "MI50").message["near-roofline"]
    assert "peak in double precision" in found(BUSY.replace("float", "double"), "MI50").message["near-roofline"]
    stray = found(BUSY.replace("a * a + 1", "(((a * 0.3 + 0.1) * 0.7 + 0.1) * 0.9 + 0.1) * 0.3 + 0.2"), "gfx1100")
    assert list(stray.index) == ["double-literal"]


def test_a_remedy_is_withdrawn_where_the_sweep_shows_its_step_to_be_slower():
    source = """kernel void k(global float *out, global const float *in) {
        float v[64];
        for (int i = 0; i < 64; i++) v[i] = in[get_global_id(0) + i * 4096];
        for (int round = 0; round < 100; round++)
            #pragma unroll
            for (int i = 0; i < 64; i++) v[i] = v[i] * v[(i + 7) % 64] + 1;
        for (int i = 0; i < 64; i++) out[get_global_id(0) + i * 4096] = v[i];
    }"""
    launch = Launch(local_size=64)
    sweep = {"options": ["none", "-max-registers=24"]}
    alone, swept = (kernelscope.analyze(source, "Turks", launch=launch, sweep=each) for each in (None, sweep))
    before, after = (next(x.note for x in findings_of(r) if x.note.code == "low-occupancy") for r in (alone, swept))
    assert before.cause == after.cause
    assert "times as long" in after.remedy
    assert "times as long" not in before.remedy


def test_a_report_that_has_tried_a_remedy_replaces_it(monkeypatch):
    report = kernelscope.analyze(TILE, "H100", "-DPITCH=32", launch=Launch(local_size=64))
    entry = findings_of(report)[0]
    assert "Padding each row" in entry.note.remedy
    monkeypatch.setattr(type(report), "refuted", {(0, "bank-conflict"): "Padding was slower."}, raising=False)
    assert findings_frame(report).message[0] == f"{entry.note.cause} Padding was slower."


@pytest.mark.slow
def test_rows_that_are_not_modelled_still_have_their_conflicts():
    pitches = range(1, MAX_MODELLED + 3)
    report = kernelscope.analyze(TILE, "H100", launch=Launch(local_size=64), sweep={"PITCH": list(pitches)})
    conflicts = report.findings.query("code == 'bank-conflict'")
    assert {f"PITCH={pitch}" for pitch in pitches if pitch % 8 == 0} <= set(conflicts.variant)
    assert not {f"PITCH={pitch}" for pitch in pitches if pitch % 2} & set(conflicts.variant)


def test_every_code_is_documented(pytestconfig):
    pages = "".join((pytestconfig.rootpath / "docs" / f"{name}.md").read_text() for name in ("findings", "importing"))
    assert not [code for code in CODES if f"`{code}`" not in pages]
    assert {*ALIASES.values(), *FAULTS, *GAPS} <= set(CODES)
