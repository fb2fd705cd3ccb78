from samples import CASES

from kernelscope import analyze
from kernelscope.analysis.flow import control_flow
from kernelscope.records.graphs import find_loops


def test_loops_nest():
    outer, inner = find_loops([[1], [2], [2, 3], [1, 4], []])
    assert (outer.entries, outer.blocks, outer.parent) == ((1,), {1, 2, 3}, None)
    assert (inner.entries, inner.blocks, inner.parent) == ((2,), {2}, 0)


def test_an_irreducible_loop_has_two_entries():
    (loop,) = find_loops([[1, 2], [2], [1, 3], []])
    assert loop.entries == (1, 2)


def test_the_loop_of_a_real_kernel_holds_its_lines():
    code = analyze(CASES / "trig.cl", "Turks", kernels="buried").listing("buried", "Turks").code
    flow = control_flow(code)
    inside = {code[i].line for block in flow.blocks if block.depth for i in range(block.start, block.stop)}
    assert len(flow.loops) == 1
    assert {17, 18} <= inside
    assert 20 not in inside
