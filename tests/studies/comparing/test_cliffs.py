import pytest
from samples import CASES

import kernelscope
from kernelscope.records.builds import Entry, Outcome
from kernelscope.records.variants import Variant
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.jumps import find_jumps


def test_bisection_finds_where_the_loop_stops_folding():
    report = kernelscope.analyze(CASES / "cliff.cl", "Turks", sweep={"TRIPS": range(1, 513)}, bisect=True)
    assert len(report.entries) <= 30
    first = report.findings.query("code == 'cliff'").iloc[0]
    assert "TRIPS=294 to TRIPS=295" in first.message
    assert "The loop on line 9 was optimised away" in first.message
    assert (first.variant, first.line) == ("TRIPS=295", 9)


def test_bisection_finds_where_a_build_starts_to_fail():
    source = "kernel void f(global int *x) { char check[N > 5 ? -1 : 1]; x[0] = 1; }"
    report = kernelscope.analyze(source, "gfx900", sweep={"N": "1..12"}, bisect=True)
    assert len(report.entries) < 9
    assert "builds at N=5 and not at N=6" in report.findings.query("code == 'cliff'").message.iloc[0]


def test_bisection_needs_numbers():
    with pytest.raises(kernelscope.ArgumentError, match="sweep over numbers"):
        kernelscope.analyze(CASES / "trig.cl", "Turks", sweep={"COS": ["cos", "native_cos"]}, bisect=True)


def spans(places, alu):
    blank = dict.fromkeys(("throughput", "fetch", "write", "vgprs", "occupancy", "spill_stores", "scratch_bytes"))
    rows = [KernelResult("f", Entry("card", Variant((("N", n),)), None, None), Outcome("f", "ok")) for n in places]
    for row, n in zip(rows, places, strict=True):
        vars(row)["figures"] = blank | {"alu": alu(n)}
    return [jump.span for jump in find_jumps(rows, "N")]


@pytest.mark.parametrize("places", [range(1, 65), [1, 2, 4, 8, 16, 32, 64], [4, 16, 64]])
@pytest.mark.parametrize("alu", [lambda n: 30, lambda n: 20 * n, lambda n: 1000 // n + 10])
def test_steady_change_is_no_cliff(places, alu):
    assert spans(places, alu) == []


def test_growth_with_the_square_is_no_cliff():
    assert spans([4, 8, 16, 32], lambda n: n * n) == []


def test_a_step_on_a_slope_is_a_cliff_in_either_direction():
    assert spans(range(1, 65), lambda n: 5 * n + 400 * (n > 40)) == [(40, 41)]
    assert spans(range(1, 65), lambda n: 5 * n if n < 50 else 12) == [(49, 50)]
