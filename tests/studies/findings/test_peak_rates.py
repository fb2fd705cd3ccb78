"""No estimate, and no gain that a finding promises, passes a card's peak rates.

The bytes and operations that a kernel cannot do without come from its generator, and the peaks from the catalogue.
"""

import random
from dataclasses import dataclass

import numpy as np
import pytest

import kernelscope
from kernelscope.devices import find_device

TYPES = {"float": ("single", 4, 1), "float2": ("single", 8, 2), "float4": ("single", 16, 4)}
MORE_TYPES = {"double": ("double", 8, 1), "half": ("half", 2, 1), "half2": ("half", 4, 2)}
DTYPES = {"single": np.float32, "double": np.float64, "half": np.float16}
# An index, the trips of the loop over k, and the distinct elements that each work-item adds.
ONCE = [("y * n + x", 1, 1), ("x * n + y", 1, 1), ("(y * n + x) * 2", 1, 1), ("(y * n + x) * 17 & (n * n - 1)", 1, 1)]
READS = [
    *ONCE,
    ("(y * n + x) * 2 + k", 2, 2),
    ("(x * n + y) * 2 + k", 2, 2),
    ("(k * n + y) * n + x", 2, 2),
    ("x * n + y + k", 3, 1),
    ("x * 64 + k", 64, 0),
]
# Each leads to a finding of its own.
FAULTS = {
    "clean": "",
    "builtin": "a += (T)(sin(s));",
    "array": "float t[70]; for (int k = 0; k < 70; k++) t[k * n % 70] = s + k; a += (T)(t[(int)s & 63]);",
    "local": "local float t[8000]; t[x & 255] = s; barrier(CLK_LOCAL_MEM_FENCE); a += (T)(t[(y + x * 32) & 4095]);",
}


@dataclass(frozen=True)
class Generated:
    """``bytes`` and ``flops`` are the least for each work-item."""

    name: str
    text: str
    precision: str
    element: int
    bytes: float
    flops: float


def generate(seed, types):
    chance, name = random.Random(seed), f"k{seed}"
    kind = list(types)[seed % len(types)]
    precision, size, width = types[kind]
    (read, trips, distinct), (write, *_) = READS[seed % len(READS)], chance.choice(ONCE)
    rounds, every = chance.choice([(0, 1), (2, 1), (100, 1), (100, 4), (1000, 1), (1000, 2)])
    fault = FAULTS[chance.choice(["clean", *FAULTS])].replace("(T)", f"({kind})")
    text = f"""kernel void {name}(int n, global const {kind} *in, global {kind} *out) {{
        int x = get_global_id(0), y = get_global_id(1);
        {kind} a = 0;
        for (int k = 0; k < {trips}; k++) a += in[{read}];
        {kind} b = a + a, c = a * a, d = c + a, m = d * b;
        if (x % {every} == 0)
            for (int k = 0; k < {rounds}; k++) {{
                a = a * m + a; b = b * m + b; c = c * m + c; d = d * m + d;
            }}
        float s = a{".x" * (width > 1)};
        {fault}
        out[{write}] = a * b + c * d;
    }}"""
    return Generated(name, text, precision, size, (distinct + 1) * size, 8 * rounds * width / every)


def built(device, seeds, launch=None):
    card = find_device(device)
    kernels = [generate(seed, TYPES | ({} if card.target == "terascale" else MORE_TYPES)) for seed in seeds]
    pragmas = "".join(f"#pragma OPENCL EXTENSION cl_khr_fp{bits} : enable\n" for bits in (16, 64))
    source = pragmas * (card.target != "terascale") + "\n".join(each.text for each in kernels)
    report = kernelscope.analyze(source, device, launch=launch)
    assert report.ok
    return report, kernels


def peak_flops(card, precision):
    plain = 2 * card.compute_units * card.lanes_per_unit * card.vliw_width * card.clock_mhz * 1e6
    paired = 2 if card.family in ("RDNA3", "CDNA2") else 1
    return plain * {"single": paired, "double": card.fp64, "half": 2}[precision]


def excesses(report, kernel, items):
    """What its estimate and gains would take of the card, where that is more than the card has."""
    (row,) = (row for row in report.rows if row.kernel == kernel.name)
    card, found = row.build.device, report.findings.query(f"kernel == '{kernel.name}' and gain.notna()")
    cached = ((card.l2_mib or 0) + (card.l3_mib or 0)) * 2**20 / items
    shares = {key: row.figures[key] for key in ("bandwidth_share", "arithmetic_share")}
    for code, gain in [("estimate", 1), *zip(found.code, found.gain, strict=True)]:
        speed = row.figures["throughput"] * 1e6 * gain
        shares[f"{code}: bytes"] = speed * (kernel.bytes - cached) / (card.bandwidth_gbs * 1e9)
        shares[f"{code}: flops"] = speed * kernel.flops / peak_flops(card, kernel.precision)
    return [f"{key} at {share:.2f} of the peak in\n{kernel.text}" for key, share in shares.items() if share > 1.001]


@pytest.mark.parametrize(
    ("device", "group"), [("Cypress", (256, 1)), ("MI50", (16, 16)), ("gfx1100", (256, 1)), ("H100", (32, 8))]
)
def test_no_estimate_or_gain_passes_the_peaks(device, group):
    n = 8192
    report, kernels = built(device, range(18), kernelscope.Launch((n, n), group, {"n": n}))
    assert {"uncoalesced", "divergent-branch", "precise-math"} <= set(report.findings.code)
    assert not [line for each in kernels for line in excesses(report, each, n * n)]


@pytest.mark.slow
@pytest.mark.parametrize("device", ["Cypress", "MI50", "T4"])
def test_nor_do_those_from_a_profile(device):
    n = 2048
    report, kernels = built(device, [1, 2, 3, 5, 7])
    for each in kernels:
        buffers = {
            name: np.zeros(2 * n * n * each.element, np.uint8).view(DTYPES[each.precision]) for name in ("in", "out")
        }
        profiled = report.profile({"n": n, **buffers}, (n, n), (256, 1), kernel=each.name, groups=64)
        assert not excesses(profiled, each, n * n)


@pytest.mark.parametrize("device", ["Turks", "gfx1100", "H100"])
def test_coalescing_a_transpose_gains_what_a_copy_has(device):
    source = "\n".join(
        f"kernel void {name}(int n, global const float *in, global float *out) {{"
        f" int x = get_global_id(0), y = get_global_id(1); out[{index}] = in[y * n + x]; }}"
        for name, index in (("copy", "y * n + x"), ("naive", "x * n + y"))
    )
    report = kernelscope.analyze(source, device, launch=kernelscope.Launch((8192, 8192), (256, 1), {"n": 8192}))
    (gain,), (copy, naive) = report.findings.query("code == 'uncoalesced'").gain, report.stats.throughput
    assert gain == pytest.approx(copy / naive, rel=0.15)


@pytest.mark.parametrize("device", ["gfx1100", "RTX4090"])
def test_data_that_exceeds_a_large_cache_moves_no_faster_than_memory(device):
    n = 4096
    source = """kernel void naive(int n, global const float *in, global float *out) {
        int x = get_global_id(0), y = get_global_id(1); out[x * n + y] = in[y * n + x]; }"""
    report = kernelscope.analyze(source, device, launch=kernelscope.Launch((n, n), (32, 8), {"n": n}))
    card, (gain,), (throughput,) = find_device(device), report.findings.gain, report.stats.throughput
    assert 1.2 < 8 * n * n / 2**20 / (card.l3_mib or card.l2_mib) < 2
    assert 8 * throughput * 1e6 * gain < card.bandwidth_gbs * 1e9
