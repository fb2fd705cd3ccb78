"""What the hardware computes, where that is easy to get wrong."""

import numpy as np
import pytest

from kernelscope.execution.terascale.atomics import UPDATES

ONE_BY_ONE = {
    "ADD": lambda old, data: old + data,
    "SUB": lambda old, data: old - data,
    "RSUB": lambda old, data: data - old,
    "XOR": lambda old, data: old ^ data,
    "MAX_UINT": max,
    "MIN_INT": lambda old, data: min(old, data, key=lambda word: word ^ 1 << 31),
    "XCHG_INT": lambda old, data: data,
    "INC_UINT": lambda old, data: 0 if old >= data else old + 1,
    "DEC_UINT": lambda old, data: data if old == 0 or old > data else old - 1,
    "CMPXCHG_INT": lambda old, expected, data: data if old == expected else old,
}


@pytest.mark.parametrize("name", ONE_BY_ONE)
def test_atomics_act_as_if_one_by_one(name):
    random = np.random.default_rng(1)
    words, index = random.integers(0, 4, 5, np.uint32), random.integers(0, 5, 300)
    operands = random.integers(-2, 4, (1 + name.startswith("CMP"), 300)).astype(np.uint32)
    expected, olds = words.tolist(), []
    for place, *values in zip(index, *operands.tolist(), strict=True):
        olds.append(expected[place])
        expected[place] = ONE_BY_ONE[name](expected[place], *values) % (1 << 32)
    assert UPDATES[name](words, index, *operands).tolist() == olds
    assert words.tolist() == expected


def test_denormals_are_flushed_by_arithmetic_and_kept_by_copies(run):
    source = "kernel void k(global float *x) { x[2] = x[0]; x[3] = x[0] * x[1]; x[4] = 1e-30f / x[1]; }"
    x = run(source, {"x": np.array([1e-40, 1e10, 1, 1, 1], np.float32)}).outputs["x"]
    assert x[2:].tolist() == [np.float32(1e-40), 0, 0]


def test_fma_rounds_once(run):
    a = 1 + 2.0**-12
    source = "kernel void k(global float *x) { x[3] = fma(x[0], x[1], x[2]); }"
    # The product is a tie in single precision, which the tiny addend breaks; in double precision it is lost.
    x = run(source, {"x": [a, a, 2.0**-80, 0]}, device="Cayman").outputs["x"]
    assert x[3] == np.float32(1 + 2.0**-11 + 2.0**-23)


def test_constant_data_of_every_kind_is_loaded(run):
    source = r"""
        constant char text[] = "a\t\"; \\\377";
        constant short shorts[5] = {-2, 7};
        constant struct { char c; long l; float f; } mixed[] = {{1, -3, 2.0f}, {4, 5, 6.0f}};
        constant short *constant pointers[] = {shorts, shorts + 1};
        kernel void k(global int *out) {
            int i = get_global_id(0);
            out[i] = text[i] + 1000 * *pointers[i & 1] + shorts[i % 5] + mixed[i & 1].l * (int)mixed[i & 1].f;
        }"""
    text, i = np.frombuffer(b'a\t"; \\\xff\0', np.int8), np.arange(8)
    expected = text + np.where(i & 1, 7030, -2006) + np.array([-2, 7, 0, 0, 0])[i % 5]
    np.testing.assert_array_equal(run(source, {"out": [0] * 8}, 8).outputs["out"], expected)


def test_groups_that_share_a_lock_all_get_it(run):
    source = """kernel void k(volatile global int *lock, volatile global int *total) {
        if (get_local_id(0) == 0) {
            while (atomic_cmpxchg(lock, 0, 1)) {}
            *total += get_group_id(0);
            atomic_xchg(lock, 0);
        }
    }"""
    assert run(source, {"lock": [0], "total": [0]}, 640, 64).outputs["total"][0] == 45


def test_printf_is_formatted(run):
    source = r"""kernel void k(float x) {
        printf("%d: %5.2f %s %#x %ld %v2hlf 100%%\n", (int)get_global_id(0) - 1, x, "ok", 255, -1L << 40, (float2)(x));
    }"""
    lines = [f"{i}:  1.50 ok 0xff -1099511627776 1.500000,1.500000 100%\n" for i in (-1, 0)]
    assert run(source, {"x": 1.5}, 2).printed == "".join(lines)
