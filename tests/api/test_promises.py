"""What programs that were written against an earlier release rely on."""

import pytest
from samples import CASES

import kernelscope
import kernelscope.errors
import kernelscope.toolchain.pocl
from kernelscope.analysis.cost import estimate_row

SOURCE = """kernel void f(global float *x, int n) {
    for (int i = 0; i < n; i++) x[get_global_id(0)] *= x[i];
}"""


def test_every_public_name_can_be_imported():
    assert all(getattr(kernelscope, name).__name__ == name for name in kernelscope.__all__)


def test_the_module_paths_that_the_manual_gave_out_still_work():
    assert kernelscope.errors.ArgumentError is kernelscope.ArgumentError
    assert kernelscope.toolchain.pocl.opencl_environment().keys() == {"OCL_ICD_VENDORS"}
    report = kernelscope.analyze(SOURCE, "Turks")
    few, many = (estimate_row(report.row("f", "Turks"), kernelscope.Launch(4096, 64, {"n": n})) for n in (10, 1000))
    assert many.seconds > few.seconds


def test_a_reports_estimate_is_for_its_launch_and_agrees_with_its_table():
    launch = kernelscope.Launch(4096, 64, {"n": "N"})
    report = kernelscope.analyze(SOURCE, "Turks", sweep={"N": [10, 1000]}, launch=launch)
    assert [report.estimate("f", "Turks", n).seconds for n in (10, 1000)] == report.stats.est_seconds.tolist()
    assert report.estimate("f", "Turks").seconds == estimate_row(report.row("f", "Turks"), launch).seconds
    with pytest.raises(kernelscope.ArgumentError, match="'g'"):
        report.estimate("g", "Turks")


@pytest.mark.parametrize("value", ["0", "1"])
def test_the_preload_setting_is_harmless(value, monkeypatch, tmp_path):
    usual = kernelscope.analyze(CASES / "trig.cl", "Turks").stats
    monkeypatch.setenv("KERNELSCOPE_PRELOAD", value)
    monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path))
    assert kernelscope.analyze(CASES / "trig.cl", "Turks").stats.equals(usual)
