import subprocess
from pathlib import Path

import pandas as pd
import pytest

import kernelscope
from kernelscope.targets.amdgcn.assembly import without_descriptors
from kernelscope.targets.architecture import find_llvm

SAMPLES = Path(__file__).with_name("samples")
CATALYST = (SAMPLES / "catalyst_gcn.isa").read_text()
SOURCE = """kernel void sums(global float *x, int n) {
    float table[64];
    for (int i = 0; i < n; i++) table[i & 63] = x[i];
    x[get_global_id(0)] = table[n & 63];
}"""
COUNTS = ["kernel", "vgprs", "alu", "fetch", "write", "code_bytes"]


@pytest.fixture(scope="module")
def built():
    return kernelscope.analyze(SOURCE, "gfx900,gfx1100,Turks")


@pytest.mark.parametrize("device", ["gfx900", "gfx1100", "Turks"])
def test_llvm_assembly_gives_the_figures_of_its_build(built, device):
    assembly = built.listing("sums", device).assembly
    imported = kernelscope.import_text(assembly.replace("\t", "    ").replace("\n", " \n"), device)
    fresh = built.stats.set_index("device").loc[device]
    assert imported.stats.loc[0, COUNTS].tolist() == fresh[COUNTS].tolist()
    assert imported.classic().Throughput[0] == built.classic().set_index("Name").Throughput[device]
    assert imported.stats.compiler[0].startswith("LLVM")


def test_a_kernel_pasted_without_its_descriptor_is_known_by_llvms_remark(built):
    listing = built.listing("sums", "gfx900")
    imported = kernelscope.import_text(without_descriptors(listing.assembly), "gfx900")
    assert imported.listing("sums", "gfx900").figures.vgprs == listing.figures.vgprs
    assert imported.listing("sums", "gfx900").figures.scratch_bytes == listing.figures.scratch_bytes > 0


def test_a_disassembly_without_labels_keeps_its_branches(built, tmp_path):
    llvm, fresh = find_llvm(), built.listing("sums", "gfx1100")
    (tmp_path / "k.s").write_text(fresh.assembly)
    assemble = [llvm.tool("llvm-mc"), "-triple=amdgcn-amd-amdhsa", "-mcpu=gfx1100", "-filetype=obj", "k.s", "-o", "k.o"]
    subprocess.run(assemble, cwd=tmp_path, check=True)
    text = subprocess.check_output([llvm.tool("llvm-objdump"), "-d", "k.o"], cwd=tmp_path, text=True)
    listing = kernelscope.import_text(text).listing("sums", "gfx1100")
    assert [each.target for each in listing.code] == [each.target for each in fresh.code]
    assert any(each.target for each in listing.code)
    assert (listing.figures.vgprs, listing.partial) == (fresh.figures.vgprs, False)


def test_llvm_assembly_that_is_cut_off_is_partial_or_refused(built):
    gcn, r600 = (built.listing("sums", device).assembly for device in ("gfx900", "Turks"))
    assert "partial" in kernelscope.import_text(gcn[: gcn.index("s_endpgm")]).stats.message[0]
    with pytest.raises(kernelscope.ArgumentError, match="cut off"):
        kernelscope.import_text(r600[: r600.rindex("ALU clause")])


@pytest.mark.parametrize("text", [CATALYST, " ".join(CATALYST.split())], ids=["as written", "one line"])
def test_catalysts_footer_counts_scratch_in_words(text):
    row = kernelscope.import_text(text).stats.iloc[0]
    assert (row.device, row.compiler, row.vgprs, row.sgprs) == ("Tahiti", "AMD Catalyst (imported)", 5, 22)
    assert (row.scratch_bytes, row.lds_bytes, row.code_bytes, row.write) == (24, 1024, 72, 2)
    assert pd.isna(row.message)


def test_scratch_is_told_from_other_buffers():
    instructions = kernelscope.import_text(CATALYST).listing("unnamed", "Tahiti").instructions
    buffers = instructions[instructions.opcode.str.contains("^t?buffer")]
    assert buffers.scratch.fillna("").tolist() == ["spill", "", "array", "reload", ""]


def test_a_ptxas_log_has_a_row_for_each_kernel_and_processor():
    report = kernelscope.load(SAMPLES / "ptxas.log")
    stats = report.stats
    assert list(zip(stats.kernel, stats.device, stats.vgprs, strict=True)) == [
        ("blur", "sm_86", 64),
        ("copy", "sm_86", 8),
        ("copy", "sm_90", 10),
    ]
    assert (stats.scratch_bytes[0], stats.lds_bytes[0], stats.spill_stores[1]) == (96, 4096, 0)
    assert pd.isna(stats.spill_stores[0])
    assert "88 bytes of spill stores" in report.rows[0].outcome.findings[0].message
    assert kernelscope.load(SAMPLES / "ptxas.log", "H100").stats.vgprs.tolist() == [10]


def test_a_ptxas_log_that_is_cut_off_says_so():
    text = (SAMPLES / "ptxas.log").read_text()
    assert "cut off" in kernelscope.import_text(text[: text.index("Used 8")]).stats.message[1]
