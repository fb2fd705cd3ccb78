from concurrent.futures import ThreadPoolExecutor

import pytest

from kernelscope import analyze
from kernelscope.toolchain.memo import Memo

SOURCE = """kernel void varies(global float *x) { x[get_global_id(0)] = x[N] * N; }
kernel void stays(global float *x) { x[get_global_id(0)] = exp(x[0]); }"""


@pytest.mark.parametrize("device", ["Turks", "gfx1100", "H100"])
def test_a_kernel_that_a_sweep_leaves_alone_is_generated_once(device, monkeypatch, tmp_path):
    generated, put = [], Memo.put

    def noting(memo, key, listing):
        generated.append(listing.signature.name)
        put(memo, key, listing)

    monkeypatch.setattr(Memo, "put", noting)
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path / "sweep"))
    with ThreadPoolExecutor(1) as one_by_one:
        swept = analyze(SOURCE, device, sweep={"N": [3, 5, 7]}, executor=one_by_one)
    assert sorted(generated) == ["stays", "varies", "varies", "varies"]
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path / "alone"))
    alone = analyze(SOURCE, device, "-DN=7")
    assert all(swept.listing(name, device, 7) == alone.listing(name, device) for name in ("varies", "stays"))


def test_a_kernel_is_generated_again_for_another_work_group_size():
    stats = analyze(SOURCE, "Turks", "-DN=1", {"work_group_size": [64, 256]}, kernels="stays").stats
    assert stats.vgpr_budget.tolist() == [124, 62]


def test_variants_with_the_same_code_keep_the_names_of_their_own_calls():
    source = "kernel void f(global float *x) { x[0] = F(x[1], x[2]); }"
    with ThreadPoolExecutor(1) as one_by_one:
        report = analyze(source, "H100", sweep={"F": ["fmax", "max"]}, executor=one_by_one)
    listings = [report.listing("f", "H100", name) for name in ("fmax", "max")]
    assert listings[0].code == listings[1].code
    assert [[call.name for call in each.facts.calls] for each in listings] == [["fmax"], ["max"]]
