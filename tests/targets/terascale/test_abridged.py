import pytest
from samples import CASES

from kernelscope import analyze
from kernelscope.devices import find_device
from kernelscope.records.builds import Build
from kernelscope.records.options import parse_options
from kernelscope.records.source import Source
from kernelscope.targets.libclc import find_libclc
from kernelscope.targets.terascale import libraries
from kernelscope.targets.terascale.abridged import smallest_copy


def kernel(value, before=""):
    return f"{before}\nkernel void f(global float *x) {{ x[0] = {value}; }}"


@pytest.mark.parametrize(
    ("source", "options", "copy"),
    [
        (kernel("clamp(cos(x[1]), 0.f, x[2])"), "", ".scalar"),
        (kernel("cos(vload4(0, x)).y"), "", ".common"),
        (kernel("length((T)x[1])"), "-DT=float2", ".common"),
        (kernel("F(x[1])"), "-DF=convert_uchar_sat", ""),
        (kernel("TO(_sat)(x[1])", "#define TO(how) convert_uchar##how"), "", ""),
        (kernel("convert_\\\nuchar_sat(x[1])"), "", ""),
    ],
)
def test_a_source_gets_the_smallest_library_that_has_its_builtins(source, options, copy):
    build = Build(Source.from_text(source), find_device("Turks"), parse_options(options))
    assert smallest_copy(find_libclc().library("barts-r600--"), build).name == f"barts-r600--{copy}.bc"
    assert analyze(source, "Turks", options).ok


def test_a_header_may_call_any_builtin():
    headers = {"to.h": "#define TO convert_uchar_sat_rte"}
    assert analyze(kernel("TO(x[1])", '#include "to.h"'), "Turks", headers=headers).ok


@pytest.mark.parametrize("case", ["power.cl", "trig.cl", "three_kernels.cl"])
def test_an_abridged_library_gives_the_code_of_the_whole_one(case, monkeypatch, tmp_path):
    def code(name):
        monkeypatch.setenv("KERNELSCOPE_CACHE_DIR", str(tmp_path / name))
        report = analyze(CASES / case, "Turks,Cayman", sweep={"llvm": [19, 22]})
        return [row.outcome.listing().code for row in report.rows]

    abridged = code("abridged")
    monkeypatch.setattr(libraries, "smallest_copy", lambda library, build: library)
    assert code("whole") == abridged
