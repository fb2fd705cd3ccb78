from msgspec import structs
from samples import CASES

import kernelscope
from kernelscope.records.variants import Variant
from kernelscope.studies.findings.table import MAX_MODELLED

DEVICES = "Turks,MI100,H100"
CLEAN = """
kernel void saxpy(global float *y, global const float *x, float a, int n) {
    int i = get_global_id(0);
    if (i < n) y[i] += a * x[i];
}
kernel void pairs(global float *out, global const float *in, int w) {
    int i = get_global_id(1) * w + get_global_id(0);
    out[i] = native_sqrt(in[2 * i] * in[2 * i + 1]);
}
kernel void total(global float *out, global const float *in, int n) {
    local float part[256];
    int lid = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) sum += in[i];
    part[lid] = sum;
    for (int step = 128; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (lid < step) part[lid] += part[lid + step];
    }
    if (lid == 0) out[get_group_id(0)] = part[0];
}
"""
FLAWED = """
kernel void columns(global float *out, global const float *in, int w) {
    float sum = 0;
    for (int k = 0; k < w; k++) sum += in[get_global_id(0) * w + k];
    out[get_global_id(0)] = sum;
}
kernel void parity(global float *x) {
    float v = x[get_global_id(0)];
    if (get_global_id(0) & 1)
        for (int i = 0; i < 200; i++) v = v * v + 0.5f;
    else
        for (int i = 0; i < 300; i++) v = v * 0.3f - v * v;
    x[get_global_id(0)] = v;
}
"""


def places(report, code):
    found = report.findings[report.findings.code == code]
    return set(zip(found.kernel, found.device, found.line, strict=True))


def test_clean_kernels_have_only_good_news():
    findings = kernelscope.analyze(CLEAN, DEVICES).findings
    assert set(findings.code) == {"near-roofline"}
    assert list(findings.columns[:6]) == ["code", "kernel", "device", "variant", "line", "message"]


def test_branches_inside_an_emulated_builtin_are_not_the_users():
    source = "kernel void f(global float *x) { int i = get_global_id(0); x[i] = fma(x[i], x[i + 1], x[i + 2]); }"
    report = kernelscope.analyze(source, "Turks")
    assert any(branch.divergent for branch in report.listing("f", "Turks").facts.branches)
    assert not places(report, "divergent-branch")


def test_small_groups_alone_are_no_finding():
    findings = kernelscope.analyze(CLEAN, "Turks", work_group_size=128, kernels="saxpy").findings
    assert list(findings.code) == ["near-roofline"]


def test_every_variant_of_a_large_sweep_has_its_findings_though_few_are_modelled():
    (entry,) = kernelscope.analyze(FLAWED, "Turks", kernels="parity").entries
    entries = [structs.replace(entry, variant=Variant((("V", f"v{n}"),))) for n in range(MAX_MODELLED + 2)]
    findings = kernelscope.Report(entries).findings
    assert list(findings.code) == ["divergent-branch"] * len(entries)
    assert 0 < findings.gain.count() <= MAX_MODELLED


def test_strides_and_divergence_are_found_on_every_target():
    report = kernelscope.analyze(FLAWED, DEVICES)
    assert places(report, "uncoalesced") == {("columns", device, 4) for device in DEVICES.split(",")}
    assert places(report, "divergent-branch") == {("parity", device, 9) for device in DEVICES.split(",")}
    assert report.findings.gain.is_monotonic_decreasing
    assert (report.findings.gain > 1.1).all()


def test_awkward_kernels_get_their_faults_first():
    kernels = "store_bytes,jump_into_loop,reverse_in_group,barrier_in_branch"
    report = kernelscope.analyze(CASES / "awkward.cl", "Turks,FireStream 9270", kernels=kernels)
    both = ("Turks", "FireStream 9270")
    assert places(report, "divergent-barrier") == {("barrier_in_branch", device, 41) for device in both}
    assert {place[:2] for place in places(report, "irreducible-flow")} == {("jump_into_loop", d) for d in both}
    assert ("store_bytes", both[1], 15) in places(report, "byte-store")
    limited = report.findings.query("code == 'barrier-limits-group'")
    assert set(limited.kernel) == {"reverse_in_group", "barrier_in_branch"}
    assert limited.message.str.contains("work-groups of 64").all()
    assert set(report.findings.query("code in ('byte-store', 'barrier-limits-group')").device) == {both[1]}
    assert report.findings.code[0] == "divergent-barrier"


def test_a_private_array_is_not_called_a_spill():
    report = kernelscope.analyze(CASES / "three_kernels.cl", "Turks,MI100", kernels="expand")
    assert places(report, "private-array") == {("expand", "Turks", 11), ("expand", "MI100", 11)}
    assert not places(report, "spill")


def test_spills_come_with_the_budget_and_what_lifts_it():
    findings = kernelscope.analyze(CASES / "pressure.cl", "Turks", "-DN=80").findings.set_index("code")
    assert "62 registers" in findings.message["spill"]
    assert "128 or fewer" in findings.message["spill"]
    assert "4 wavefronts" in findings.message["low-occupancy"]


def test_a_precise_builtin_is_ranked_by_the_time_that_it_takes():
    findings = kernelscope.analyze(CASES / "trig.cl", "Turks", sweep={"COS": ["cos", "native_cos"]}).findings
    bare, buried = findings.query("code == 'precise-math'").itertuples()
    assert (bare.kernel, bare.variant, bare.line) == ("bare", "COS=cos", 9)
    assert bare.gain > 2
    assert buried.gain < 1.1
    assert "Expect little" in buried.message


def test_doubles_are_not_told_to_use_native_functions():
    source = "kernel void f(global double *x) { x[get_global_id(0)] = cos(x[get_global_id(0)]); }"
    assert not places(kernelscope.analyze(source, "MI100"), "precise-math")


def test_inlining_that_multiplies_the_code_is_named():
    calls = " + ".join(f"wave(x[{index}])" for index in range(12))
    helper = "float wave(float x) { return atan(x) * erf(x) * asinh(x); }"
    source = f"{helper} kernel void f(global float *x) {{ x[0] = {calls}; }}"
    findings = kernelscope.analyze(source, "MI100").findings
    assert "wave is inlined 12 times" in findings.query("code == 'code-growth'").message.iloc[0]


def test_a_variant_that_multiplies_the_code_is_named():
    source = "kernel void f(global float *x) { x[get_global_id(0)] = F(x[get_global_id(0)]); }"
    findings = kernelscope.analyze(source, "Turks", sweep={"F": ["fabs", "tgamma"]}).findings
    (growth,) = findings.query("code == 'code-growth'").itertuples()
    assert growth.variant == "F=tgamma"
    assert "tgamma, on line 1" in growth.message
