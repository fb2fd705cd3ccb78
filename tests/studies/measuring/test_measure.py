"""Real kernels, on PoCL."""

import math
import pickle

import numpy as np
import pandas as pd
import psutil
import pytest

import kernelscope
from kernelscope import ArgumentError, Image, Sampler, Step

N = 4096
X = np.random.default_rng(0).random(N, np.float32)

VARIANTS = """
kernel void square(global float *out, global const float *x) {
    int i = get_global_id(0);
    float v = x[i];
    for (int k = 0; k < (MODE == 1) * 2000; k++)
        v = sqrt(v + k);
    out[i] = x[i] * x[i] + (v == 1e6f) + (MODE == 2 && i == 7);
}
"""
FAULTS = """
kernel void fault(volatile global float *out, int zero) {
    int i = get_global_id(0);
    if (MODE == 1) *(volatile global float *)(size_t)(zero + 8) = 1;
    if (MODE == 2) while (out[0] > -1) out[1] = zero;
    out[i + (MODE == 3)] = i;
}
"""
KERNELS = """
typedef float real;
typedef struct { int count; float gain; } Setting;

kernel void add_one(global float *a) { a[get_global_id(0)] += 1; }
kernel void twice(global float *to, global const float *from) { to[get_global_id(0)] = 2 * from[get_global_id(0)]; }
kernel void fused(global float *out, global const float *x) { out[get_global_id(0)] = 4 * x[get_global_id(0)]; }

kernel void everything(global real *out, constant uchar *table, local float *room, float4 weights, Setting setting,
                       real step, long large, global float *unused) {
    int me = get_local_id(0);
    room[me] = table[me];
    barrier(CLK_LOCAL_MEM_FENCE);
    out[get_global_id(0)] = room[3 - me] * weights.w + setting.count * setting.gain + step + (large >> 40);
}

kernel void sample(write_only image2d_t to, read_only image2d_t from, sampler_t sampler) {
    int2 at = (int2)(get_global_id(0), get_global_id(1));
    write_imagef(to, at, read_imagef(from, sampler, at + (int2)(1, 0)));
}
"""
SETTING = np.array((3, 0.5), [("count", np.int32), ("gain", np.float32)])


def zeros():
    return np.zeros(N, np.float32)


@pytest.fixture(scope="module")
def variants():
    report = kernelscope.analyze(VARIANTS, "Turks", sweep={"MODE": [0, 1, 2]})
    return report.measure("square", {"out": zeros(), "x": X}, N, 64, repeats=15)


@pytest.fixture(scope="module")
def faults():
    report = kernelscope.analyze(FAULTS, "Turks", sweep={"MODE": [0, 1, 2, 3, 4]})
    return report.measure("fault", {"out": zeros(), "zero": 0}, N, 64, repeats=2, timeout=5).set_index("MODE")


@pytest.fixture(scope="module")
def kernels():
    return kernelscope.analyze(KERNELS, "Cayman")


def test_every_variant_gets_a_time(variants):
    assert isinstance(variants, pd.DataFrame)
    assert variants.variant.tolist() == ["MODE=0", "MODE=1", "MODE=2"]
    assert (variants.seconds > 0).all()
    assert variants.runs.tolist() == [15] * 3
    np.testing.assert_array_equal(variants.outputs(1)["out"], X * X)


def test_a_variant_with_far_more_work_is_called_slower(variants):
    assert variants.verdict.tolist()[:2] == ["baseline", "slower"]
    assert variants.speedup[1] < 0.5


def test_a_wrong_result_is_found_and_located(variants):
    assert variants.max_error.tolist()[1:] == [0, pytest.approx(1)]
    assert variants.agrees.tolist() == [pd.NA, True, False]
    assert "out[7]" in variants.message[2]
    assert "output differs" in variants._repr_html_()


def test_what_was_held_against_nothing_has_no_error_and_does_not_agree(variants, kernels):
    alone = kernels.measure("fused", {"out": zeros(), "x": X}, N, repeats=1)
    for measurement in (variants, alone):
        assert measurement.loc[0, ["agrees", "max_error", "max_relative_error", "max_ulp"]].isna().all()
    assert "no check of the output" in alone._repr_html_()
    assert "no check of the output" not in variants._repr_html_()


def test_a_variant_that_zeroes_its_small_outputs_differs_and_a_native_function_agrees():
    source = """kernel void f(global float *out, global const float *x) {
        float v = 40 * x[get_global_id(0)] - 20;
        out[get_global_id(0)] = MODE == 1 ? native_exp(v) : MODE > 1 && v < (MODE == 2 ? 12 : -12) ? 0 : exp(v);
    }"""
    report = kernelscope.analyze(source, "Turks", sweep={"MODE": range(4)})
    assert report.measure("f", {"out": zeros(), "x": X}, repeats=1).agrees.tolist() == [pd.NA, True, False, False]


def test_buffers_that_no_kernel_changes_are_no_ground_to_agree(kernels):
    steps = {
        name: [Step("twice", args={"to": "same", "from": "same"}), Step("fused", args={"out": name})] for name in "ab"
    }
    measurement = kernels.measure(steps, {"same": zeros(), "a": zeros(), "b": zeros(), "x": X}, N, repeats=1)
    assert measurement.agrees.isna().all()
    assert "No output could be compared" in measurement._repr_html_()


def test_a_time_from_the_cpu_does_not_stand_beside_a_prediction_as_its_check(variants):
    assert variants.predicted_seconds.isna().all()
    assert not variants.predictions.was_measured.any()
    assert variants.predictions.predicted_speedup[1] < 0.5
    html = variants._repr_html_()
    assert "Nothing ran on Turks" in html
    assert "Off by" not in html


def test_the_driver_gives_its_own_view(variants):
    assert (variants.driver.max_work_group_size >= 64).all()
    with pytest.raises(ArgumentError, match="Only NVIDIA"):
        variants.driver_report()


def test_a_measurement_behaves_as_a_data_frame(variants):
    copy = pickle.loads(pickle.dumps(variants))
    assert "Measured on" in copy._repr_html_()
    copy["mine"] = 1
    assert "mine" in copy._repr_html_()
    assert type(variants.sort_values("seconds")) is pd.DataFrame


def test_a_crash_costs_one_row(faults):
    assert faults.status[1] == "crashed"
    assert math.isnan(faults.seconds[1])
    assert math.isnan(faults.max_error[1])
    assert faults.status[[0, 4]].tolist() == ["ok", "ok"]
    assert faults.max_error[4] == 0


def test_an_endless_kernel_is_stopped(faults):
    assert faults.status[2] == "timeout"
    assert "5 s" in faults.message[2]
    assert not [child for child in psutil.Process().children() if "measuring" in " ".join(child.cmdline())]


def test_a_write_past_the_end_names_the_buffer(faults):
    assert faults.status[3] == "error"
    assert "past the end of 'out'" in faults.message[3]


def test_buffers_are_restored_between_runs_and_the_users_array_is_left_alone(kernels):
    a = X.copy()
    measurement = kernels.measure({"first": "add_one", "second": "add_one"}, {"a": a}, N, 64, repeats=1)
    np.testing.assert_array_equal(measurement.outputs(kernel="second")["a"], X + 1)
    np.testing.assert_array_equal(a, X)
    assert measurement.verdict[1] == "too few runs"


def test_a_kernel_is_measured_against_its_split(kernels):
    split = [Step("twice", args={"to": "middle", "from": "x"}), Step("twice", args={"to": "out", "from": "middle"})]
    args = {"out": zeros(), "x": X, "middle": zeros()}
    measurement = kernels.measure({"whole": "fused", "split": split}, args, N, 64, repeats=3)
    assert measurement.kernel.tolist() == ["whole", "split"]
    assert measurement.max_error[1] == 0
    np.testing.assert_array_equal(measurement.outputs(kernel="split")["middle"], 2 * X)


def test_a_sequence_is_timed_from_its_first_launch_to_its_last(kernels):
    measurement = kernels.measure({"one": "add_one", "many": ["add_one"] * 100}, {"a": zeros()}, N, 64, repeats=9)
    assert measurement.speedup[1] < 0.5
    assert measurement.max_error[1] == 99


def everything(**changes):
    args = {"out": np.zeros(4, np.float32), "table": [1, 2, 3, 4], "room": 16, "weights": (0, 0, 0, 10)}
    return args | {"setting": SETTING, "step": 0.25, "large": 1 << 41, "unused": None} | changes


def test_every_kind_of_argument_arrives_and_is_held_against_a_reference(kernels):
    expected = np.array([40, 30, 20, 10]) + 1.5 + 0.25 + 2
    expected[0] += 2**-17
    row = kernels.measure("everything", everything(), 4, 4, reference={"out": expected}, repeats=1).iloc[0]
    assert (row.max_error, row.max_ulp, row.agrees) == (2**-17, 2, True)
    assert row.max_relative_error == pytest.approx(2**-17 / 43.75)


def test_images_and_samplers_arrive(kernels):
    pixels = X[:32].reshape(2, 4, 4)
    args = {"to": np.zeros_like(pixels), "from": Image(pixels), "sampler": Sampler(addressing="clamp_to_edge")}
    assert kernels.measure("sample", args, (4, 2), reference=pixels[:, [1, 2, 3, 3]], repeats=1).max_error[0] == 0


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (everything(out=np.zeros(4)), r"'out' .* takes float32 values, but the array holds float64"),
        (everything(weights=(1, 2)), r"'weights' .* takes 4 numbers"),
        (everything(typo=1), "no argument named 'typo'"),
        ({"out": zeros()}, "no value for the argument 'table'"),
    ],
)
def test_a_bad_argument_is_named(kernels, args, message):
    with pytest.raises(ArgumentError, match=message):
        kernels.measure("everything", args, 4, 4)


def test_sizes_that_suit_no_variant_are_refused(kernels):
    with pytest.raises(ArgumentError, match="not a multiple of local_size"):
        kernels.measure("add_one", {"a": X}, N, 100)


def test_an_unknown_device_lists_those_there_are(kernels):
    with pytest.raises(ArgumentError, match=r"no OpenCL device 'Voodoo'.*It has: .*CPU"):
        kernels.measure("add_one", {"a": X}, N, device="Voodoo")


def test_each_variant_has_its_own_sizes():
    source = """kernel void tile(global int *out, local int *room) {
        room[get_local_id(0)] = get_local_size(0);
        out[get_global_id(0)] = room[get_local_id(0)] * get_global_size(0);
    }"""
    report = kernelscope.analyze(source, "Turks", sweep={"TILE": [2, 3]})
    args = {"out": lambda macros: np.zeros(4 * macros["TILE"], np.int32), "room": "TILE * 4"}
    measurement = report.measure("tile", args, {2: 8, 3: 12}, "TILE", repeats=1)
    assert measurement.outputs(2)["out"].tolist() == [16] * 8
    assert measurement.outputs(3)["out"].tolist() == [36] * 12
    assert math.isnan(measurement.max_error[1])  # outputs of different sizes cannot be compared


def test_the_driver_gets_headers_and_macros_even_of_a_kernel_that_the_card_cannot_run(tmp_path):
    folder = tmp_path / "my headers"
    folder.mkdir()
    (folder / "once.h").write_text("#pragma once\nint one() { return 1; }\n", encoding="utf-16")
    source = """#include "cell.h"
    #include "once.h"
    /*
    #include "once.h"
    */
    #pragma OPENCL EXTENSION cl_khr_fp64 : enable
    kernel void f(global double *out, double x) { out[0] = x * (SUM) + one() + __LINE__; }"""
    options, headers = ["-DSUM=1 + 2", f"-I{folder}"], {"cell.h": '#include "once.h"'}
    report = kernelscope.analyze(source, "Turks", options, headers=headers)
    assert not report.ok
    assert report.measure("f", {"out": np.zeros(1), "x": 0.1}, 1, repeats=1).outputs()["out"][0] == pytest.approx(8.3)
