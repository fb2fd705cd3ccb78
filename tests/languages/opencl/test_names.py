"""A name may have any letters."""

import pytest

import kernelscope

SOURCE = """
constant int TABLE[3] = {1, 5, 9};
__attribute__((noinline)) int HELPER(int x) { return x * x + TABLE[x]; }
kernel void KERNEL(global int *x) { for (int i = 1; i < x[0]; i++) x[i] = HELPER(x[i]); }"""


@pytest.mark.parametrize("device", ["Turks", "gfx1100", "H100"])
def test_names_beyond_ascii_give_the_same_code(device):
    def build(kernel, helper, table):
        return kernelscope.analyze(SOURCE, device, f"-DKERNEL={kernel} -DHELPER={helper} -DTABLE={table}")

    plain = build("size", "help", "table").listing("size", device)
    other = build("größe", "助", "tablé").listing("größe", device)
    assert other.signature.name == "größe"
    assert other.figures == plain.figures
    assert other.facts is not None
