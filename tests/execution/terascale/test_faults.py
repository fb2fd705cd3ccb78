import numpy as np
import pytest

from kernelscope import SimulationError

FAULTS = {
    "read past the end": ("x[0] = x[i + 1];", "work-item 63: out of bounds: it reads 4 bytes at byte 256 of 'x'"),
    "write before the start": ("x[i - 9] = 1;", "work-item 0: out of bounds: it writes 4 bytes at byte -36 of 'x'"),
    "far away": ("x[i + 10000000] = 1;", "far from any memory"),
    "byte past the end": ("bytes[i] = 1;", "work-item 5: .* byte 5 of 'bytes', which has 5 bytes"),
    "atomic": ("atomic_inc(x + 64);", "out of bounds: it updates"),
    "misaligned": ("x[i] = *(global int *)(bytes + x[0]);", "misaligned"),
    "constant": ("x[i] = table[i];", "work-item 3: .* constant 'table'"),
    "local": ("volatile local int l[8]; l[i] = 1;", "work-item 8: .* local variables"),
    "private": ("volatile int a[300]; a[i * 5] = 1;", "work-item 60: .* private arrays"),
    "barrier in a branch": ("if (i < 40) barrier(CLK_LOCAL_MEM_FENCE);", "work-item 40: .* only 40 of the 64"),
    "barrier in a loop": ("for (int j = 0; j < i; j++) barrier(CLK_LOCAL_MEM_FENCE);", "work-item 0: .* only 63"),
    "waiting for ever": ("while (((volatile global int *)x)[i] == 1) {}", "is endless"),
    "no way out": ("if (i == 9) for (;;) atomic_inc(x);", "work-item 9: .* endless"),
    "counting for ever": ("for (uint j = i; j != 1; j += 2 * x[0]) bytes[0] = j;", "work-item 0: .* endless"),
}


@pytest.mark.parametrize(("statement", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_names_its_line_and_cause(run, statement, message):
    source = f"""constant int table[] = {{3, 1, 4}};
        kernel void k(global int *x, global char *bytes) {{
            int i = get_global_id(0);
            {statement}
            x[i] += 2;
        }}"""
    with pytest.raises(SimulationError, match=f"k on Turks, line 4, .*{message}") as caught:
        run(source, {"x": np.ones(64, np.int32), "bytes": np.zeros(5, np.int8)}, 64, max_steps=20_000)
    assert caught.value.line == 4


def test_the_endless_one_of_nested_loops_is_blamed(run):
    source = """kernel void k(volatile global int *x, int n) {
        while (x[1] >= 0) {
            #pragma unroll 1
            for (int i = 0; i < 3; i++)
                x[0] += x[i + n];
            x[2] = x[0];
        }
    }"""
    with pytest.raises(SimulationError, match=r"line 2, .*endless"):
        run(source, {"x": np.zeros(8, np.int32), "n": 3}, max_steps=5_000)


def test_whole_groups_may_skip_a_barrier(run):
    source = "kernel void k(global int *x) { if (get_group_id(0) == 1) { barrier(CLK_LOCAL_MEM_FENCE); *x = 1; } }"
    assert run(source, {"x": [0]}, 256, 128).outputs["x"][0] == 1


def test_uninitialised_memory_is_not_zero(run):
    source = "kernel void k(global int *x, local int *l) { *x = *l; }"
    assert run(source, {"x": [0], "l": 4}).outputs["x"][0] != 0


@pytest.mark.parametrize(
    ("before", "after", "size", "lines"),
    [(True, True, 128, []), (False, True, 128, [6]), (True, False, 128, [8]), (False, False, 64, [])],
)
def test_a_missing_barrier_between_wavefronts_is_noted(run, before, after, size, lines):
    source = f"""kernel void k(global int *x) {{
        volatile local int shared[128];
        int i = get_local_id(0);
        shared[i] = i;
        if ({before:d}) barrier(CLK_LOCAL_MEM_FENCE);
        x[i] = shared[get_local_size(0) - 1 - i];
        if ({after:d}) barrier(CLK_LOCAL_MEM_FENCE);
        shared[i] = 0;
        x[i] += shared[i];
    }}"""
    notes = run(source, {"x": [0] * size}, size).notes
    assert [note.split()[:2] for note in notes] == [["Line", str(line)] for line in lines]
