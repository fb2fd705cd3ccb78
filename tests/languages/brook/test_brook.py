import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import kernelscope
from kernelscope.languages.brook.translation import translate
from kernelscope.toolchain.pocl import opencl_environment
from kernelscope.ui.cli import main

STREAMS = Path(__file__).with_name("streams.br")
ADD = "kernel void add(float4 a<>, float4 b<>, out float4 c<>) {\n    c = a + b;\n}\n"


@pytest.fixture(scope="module")
def run():
    """Runs a kernel of the translated sample on PoCL. Arrays are changed in place."""
    os.environ.update(opencl_environment())
    import pyopencl as cl

    context = cl.Context(next(each for each in cl.get_platforms() if "Portable" in each.name).get_devices()[:1])
    queue, program = cl.CommandQueue(context), cl.Program(context, translate(STREAMS.read_text())).build()

    def launch(name, size, *arguments, group=None):
        flags = cl.mem_flags.COPY_HOST_PTR
        passed = [cl.Buffer(context, flags, hostbuf=each) if is_stream(each) else each for each in arguments]
        cl.Kernel(program, name)(queue, size, group, *passed)
        for array, buffer in zip(arguments, passed, strict=True):
            if is_stream(array):
                cl.enqueue_copy(queue, array, buffer)

    return launch


def is_stream(argument):
    return isinstance(argument, np.ndarray)


def counting(*shape):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def zeros(*shape, dtype=np.float32):
    return np.zeros(shape, dtype)


def test_streams_are_mapped_element_by_element(run):
    a, c = counting(2, 3, 5, 4), zeros(2, 3, 5, 4)
    run("add", (5, 3, 2), a, a * a, c)
    assert_array_equal(c, a + a * a)


def test_a_kernel_can_be_a_sub_kernel_with_outputs_and_an_early_return(run):
    x, low, high, gap = counting(6), zeros(6), zeros(6), zeros(6)
    run("both", (6,), x, low, high)
    run("spread", (6,), x, gap)
    assert_array_equal(low, x - 0.5)
    assert_array_equal(high[3:], 2 * x[3:])
    assert_array_equal(gap, np.where(x < 3, 7, 2 * x) - low)


def test_a_gather_array_takes_a_vector_or_subscripts_and_passes_to_sub_kernels(run):
    grid, by_vector, by_helper = counting(3, 5), zeros(5, 3), zeros(5, 3)
    run("transpose", (3, 5), grid, np.int32(5), by_vector, by_helper)
    assert_array_equal(by_vector, grid.T)
    assert_array_equal(by_helper, grid.T)


def test_a_sized_array_needs_no_width_and_float_indices_are_truncated(run):
    result = zeros(3)
    run("weigh", (3,), counting(2, 3), counting(8) + 1, np.float32([7, 0, 2.5]), result)
    assert_array_equal(result, [40, 5, 15])


def test_a_scatter_array_is_written_where_the_kernel_says(run):
    a, flipped = counting(3, 5), zeros(5, 3)
    run("flip", (5, 3), a, flipped, np.int32(3))
    assert_array_equal(flipped, a.T)


def test_indexof_and_instance_give_the_position(run):
    real, whole = zeros(2, 3, 4), zeros(2, 3, 4, dtype=np.uint32)
    run("positions", (3, 2), real, whole)
    assert_array_equal(real, [[[x, y, 0, 0] for x in range(3)] for y in range(2)])
    assert_array_equal(whole, real + 1)


def test_the_library_and_vector_comparisons_keep_their_meaning(run):
    a = np.float32([[-1.25, -2.5, 5, 9], [2.75, -3.6, 1, 2]])
    parts, chosen, narrow = zeros(2, 4), zeros(2, 4), zeros(2, 2)
    run("library", (2,), a, parts, chosen, narrow)
    assert_allclose(parts, [[0.75, 2.5, 6, -2], [0.75, 3.6, 1.25, 4]])
    assert_allclose(chosen, np.where(a < a[:, ::-1], a, 0) + (a > 0))
    assert_allclose(narrow, [[-1.25, 1], [2.75, -3.6]])


def test_streams_of_structs(run):
    before, after = np.float32([[1, 2, 4, 0], [3, 4, 2, 0]]), zeros(2, 4)
    run("move", (2,), before, np.float32([8, 4]).tobytes(), after)
    assert_array_equal(after[:, :3], [[3, 3, 4], [7, 6, 2]])


@pytest.mark.parametrize("shape", [(1, 1), (4, 1), (2, 3)])
def test_a_reduction_folds_the_tile_over_each_output(run, shape):
    a = np.random.default_rng(1).integers(-99, -1, (4, 6)).astype(np.float32)
    tiles = a.reshape(shape[0], 4 // shape[0], shape[1], 6 // shape[1])
    for name, fold in (("sum", np.sum), ("largest", np.max)):
        result = zeros(*shape)
        run(name, shape[::-1], a, result, np.int32(6), np.int32(4))
        assert_array_equal(result, fold(tiles, axis=(1, 3)))


def test_a_group_shares_an_array(run):
    a, b = counting(8, 4), zeros(8, 4)
    run("reverse", (8,), a, b, group=(4,))
    assert_array_equal(b, a.reshape(2, 4, 4)[:, ::-1].reshape(8, 4))


def test_lines_keep_their_numbers_and_host_code_goes():
    before, after = STREAMS.read_text().split("\n"), translate(STREAMS.read_text()).split("\n")
    assert len(after) == len(before)
    assert "(*gap) = high - local_;" in after[before.index("    gap = high - local;")]
    assert not any(word in "".join(after) for word in ("#include", "TO_HOST", "Settings", "printf", "streamRead"))


def test_a_br_file_is_analysed_on_any_device():
    report = kernelscope.analyze(STREAMS, "HD 3870,gfx900", kernels="add,transpose,sum")
    assert report.ok
    line = STREAMS.read_text().split("\n").index("    by_vector = grid[indexof(by_vector).yx];") + 1
    assert line in set(report.listing("transpose", "HD 3870").instructions.line.dropna())


def test_macros_can_be_swept_and_the_translation_is_shown():
    source = "kernel void f(T a<>, out T b<>) { int i; b = a; for (i = 0; i < N; i++) b = b * b + a; }"
    report = kernelscope.analyze(source, "HD 3870", "-DT=float4", sweep={"N": [1, 6]}, language="brook")
    assert report.stats.alu[0] < report.stats.alu[1]
    assert "The translation to OpenCL" in report.to_html()


def test_the_compilers_errors_have_the_users_line():
    with pytest.raises(kernelscope.CompileError, match=r"source:2:\d+: error: .*'nothing'"):
        kernelscope.analyze(ADD.replace("+ b", "+ nothing"), "Turks", language="brook")


def test_the_command_prints_the_translation(capsys):
    assert main(["translate", str(STREAMS)]) == 0
    assert (
        "kernel void add(global const float4 *a, global const float4 *b, global float4 *c)" in capsys.readouterr().out
    )


@pytest.mark.parametrize(
    ("source", "named"),
    [
        ("kernel void f(iter float2 i<>, out float b<>) { b = i.x; }", "iter"),
        ("kernel void f(float a<>, vout[2] float b<>) { b = a; push(b); }", "vout"),
        ("kernel void f(float4x4 m, out float b<>) { b = 1; }", "float4x4"),
        ("kernel void f(fixed4 a<>, out float b<>) { b = 1; }", "fixed"),
        ("kernel void f(float a<>[2], out float b<>) { b = 1; }", "stream of arrays"),
        ("kernel void f(global float *a) { a[0] = 1; }", "analyse it as OpenCL"),
        ("kernel void f(float a<>, out float b<>) { streamRead(b, a); }", "streamRead"),
        ("kernel void f(float a<>, out float b<>) { float t<4>; }", "cannot be declared"),
        ("kernel void f(float a<>, out float b<>) { f(a, b); }", "recursion"),
        ("float g(float x) { return x; } kernel void f(out float b<>) { b = g(1.0f); }", "g is host code"),
        ("reduce void f(float a<>, float c<>, reduce float b<>) { b += a; }", "one input stream"),
        ("kernel void f(float g[][], out float b<>) { b = g[1]; }", "2 dimensions"),
        ("kernel void f(out float b<>) { b = 1; ", "brackets of f"),
        ("int main() { return 0; }", "no kernel"),
    ],
)
def test_what_is_not_covered_is_refused_by_name(source, named):
    with pytest.raises(kernelscope.CompileError, match=rf"old\.br:\d: Brook\+: .*{named}"):
        translate(f"\n{source}", "old.br")
