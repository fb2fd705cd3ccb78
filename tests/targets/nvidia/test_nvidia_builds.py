import re
import subprocess

import pytest
from life_ranges import disagreements
from samples import CASES

import kernelscope
from kernelscope.errors import ArgumentError
from kernelscope.targets.nvidia.toolkit import find_toolkit

SOURCE = """
constant sampler_t nearest = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
typedef struct { float4 v[10]; } Big;
float helper(float x) {
    return native_log2(x) / native_cos(x);
}
kernel void images(read_only image2d_t a, read_only image3d_t b, write_only image2d_t out, sampler_t s) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    float4 colour = read_imagef(a, nearest, at) + read_imagef(b, s, (float4)(at.x, at.y, 2, 0));
    write_imagef(out, at, colour * get_image_width(a));
}
kernel void mixed(global float *x, global double *y, global Big *big, global int *count, constant int *c) {
    local float tile[100];
    tile[get_local_id(0)] = helper(x[get_global_id(0)]);
    barrier(CLK_LOCAL_MEM_FENCE);
    y[atomic_inc(count)] /= tile[*c];
    big[1] = big[*c];
    printf("%d %s %f", *c, "text", x[0]);
}
"""
CROWDED = (
    (CASES / "pressure.cl")
    .read_text()
    .replace("float4 sum = 0;", "float a[50]; for (int i = 0; i < rounds; i++) a[i] = in[i].x; float4 sum = a[id];")
)


@pytest.fixture(scope="module")
def report():
    return kernelscope.analyze(SOURCE, "H100")


def ptxas_report(listing, folder, processor="sm_90"):
    """ptxas on the PTX that the user sees, which has no line information."""
    (folder / "k.ptx").write_text(listing.stages["PTX"])
    command = [find_toolkit(processor).ptxas, "-v", f"-arch={processor}", "k.ptx"]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True).stderr


def moved_bytes(listing, flag):
    return sum(16 if ".128" in i.opcode else 8 if ".64" in i.opcode else 4 for i in listing.code if i.scratch == flag)


def test_figures_are_those_of_ptxas(report, tmp_path):
    listing = report.listing("mixed", "H100")
    figures, log = listing.figures, ptxas_report(listing, tmp_path)
    assert f"Used {figures.vgprs} registers" in log
    assert f" {figures.scratch_bytes} bytes stack frame" in log
    assert f" {figures.lds_bytes} bytes smem" in log
    assert report.stats.sgprs.isna().all()


@pytest.mark.parametrize("processor", ["sm_61", "sm_90"])
def test_spills_are_told_from_a_private_array(processor, tmp_path):
    listing = kernelscope.analyze(CROWDED, processor, "-DN=20", work_group_size=1024).listing("accumulate", processor)
    stores, loads = re.search(r"(\d+) bytes spill stores, (\d+)", ptxas_report(listing, tmp_path, processor)).groups()
    assert (moved_bytes(listing, "spill"), moved_bytes(listing, "reload")) == (int(stores), int(loads))
    assert min(int(stores), moved_bytes(listing, "array")) > 0
    assert listing.figures.vgpr_budget == 64 >= listing.figures.vgprs


def test_a_register_cap_is_the_budget():
    row = kernelscope.analyze(CASES / "pressure.cl", "A100", "-DN=12 -DGROUP=64 -cl-nv-maxrregcount=40").stats.iloc[0]
    assert row.vgprs == row.vgpr_budget == 40
    assert row.spill_stores > 0


def test_images_use_the_drivers_instructions(report):
    listing = report.listing("images", "H100")
    assert {"TLD", "TEX", "SUST"} <= {i.opcode.split(".")[0] for i in listing.code}
    assert all(kind in listing.stages["PTX"] for kind in (".param .texref", ".param .surfref", ".param .samplerref"))


def test_builtins_are_mapped_as_the_driver_maps_them(report):
    ptx = report.listing("mixed", "H100").stages["PTX"]
    assert all(word in ptx for word in ("lg2.approx.f32", "cos.approx.f32", "div.full.f32", "%envreg3", "vprintf"))
    assert "membar" not in ptx
    assert "fence" not in ptx


def test_the_kernel_is_no_call_and_copies_a_struct_by_words(report):
    listing = report.listing("mixed", "H100")
    assert "__clang_ocl_kern_imp" not in listing.stages["PTX"]
    assert sum(i.opcode.startswith("STG") for i in listing.code if i.line == 17) in (10, 20)


def test_sass_and_ptx_have_source_lines(report):
    listing = report.listing("mixed", "H100")
    cosine = next(i for i in listing.code if i.opcode == "MUFU.COS")
    assert [frame.line for frame in cosine.frames if frame.file is None] == [5, 14]
    lines = dict(zip(listing.stages["PTX"].splitlines(), listing.stage_lines["PTX"], strict=True))
    assert [line for text, line in lines.items() if "atom." in text] == [16]


@pytest.mark.parametrize("kernel", ["images", "mixed"])
def test_registers_read_and_written_are_those_of_nvdisasm(report, kernel, tmp_path):
    listing = report.listing(kernel, "H100")
    assert disagreements(listing.stages["PTX"], "sm_90", tmp_path) == (len(listing.code), [])
    assert "unknown" not in set(listing.instructions.kind)


def test_relaxed_maths_reaches_libdevice():
    source = "kernel void f(global float *x) { x[0] = sin(x[1]) / acos(x[2]); }"
    ptx = kernelscope.analyze(source, "H100", "-cl-fast-relaxed-math").listing("f", "H100").stages["PTX"]
    assert all(word in ptx for word in ("sin.approx.ftz", "div.approx.ftz"))
    assert not re.search(r"sqrt\.approx\.f32", ptx)


def test_too_much_local_memory_is_unsupported():
    source = "kernel void f(global int *x) { local int a[20000]; a[*x] = 1; barrier(1); *x = a[x[1]]; }"
    row = kernelscope.analyze(source, "H100").stats.iloc[0]
    assert row.status == "unsupported"
    assert "too much shared" in row.message


def test_a_processor_that_no_ptxas_knows_is_refused():
    with pytest.raises(ArgumentError, match="ptxas knows sm_50"):
        kernelscope.analyze(SOURCE, "sm_99")


def test_without_the_tools_other_devices_still_build(tmp_path, monkeypatch):
    monkeypatch.setenv("KERNELSCOPE_CUDA", str(tmp_path))
    stats = kernelscope.analyze("kernel void f(global int *x) { *x = 1; }", "H100,Turks").stats
    assert list(stats.status) == ["unsupported", "ok"]
    assert "kernelscope setup" in stats.message[0]
