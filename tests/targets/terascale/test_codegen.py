import pytest
from samples import CASES

from kernelscope import analyze
from kernelscope.targets.terascale.codegen import _Llc


@pytest.mark.parametrize("case", ["power.cl", "trig.cl", "split.cl"])
def test_a_worker_prints_the_same_assembly_as_llc(case, monkeypatch, tmp_path):
    pairs, whole = [], _Llc.whole

    def both(llc, kernel):
        pairs.append((text := whole(llc, kernel), llc.run(kernel.bitcode)))
        return text

    monkeypatch.setattr(_Llc, "whole", both)
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path))
    assert analyze(CASES / case, "Turks,Cypress").ok
    assert len(pairs) >= 4
    assert all(ours == llcs for ours, llcs in pairs)


def test_the_ir_says_that_it_leaves_out_tables_and_the_code_keeps_them():
    listing = analyze(CASES / "power.cl", "Turks").listing("precise", "Turks")
    assert listing.stages["LLVM IR"].startswith("; Constant tables of more than 256 bytes")
    assert max(map(len, listing.stages["LLVM IR"].splitlines())) < 1000
    assert listing.assembly.count(".long") > 256
