"""Kernels with known findings, and a way to run the command on them."""

from pathlib import Path

from kernelscope.ui.cli import main

CLEAN = "kernel void f(global float *x) {\n    int i = get_global_id(0);\n    x[i] += 1;\n}\n"
STRIDED = CLEAN.replace("x[i]", "x[64 * i]")
SCRATCH = CLEAN.replace("x[i] += 1;", "float q[2048]; q[(int)x[i] & 2047] = 1; x[i] = q[i & 2047];")
RACY = """kernel void f(global int *x) {
    local int s[128];
    int l = get_local_id(0);
    s[l] = l;
    x[get_global_id(0)] = s[127 - l];
}
"""
SANITIZE = ("--sanitize", "--global-size", "128", "--local-size", "128")


def write(files):
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text, encoding="utf-8")


def analyze_command(capsys, *words):
    """On one card, unless ``words`` name others. Gives the status, the output and the errors."""
    status = main(["analyze", *map(str, words), *(() if "-d" in words else ("-d", "Turks"))])
    return status, *capsys.readouterr()
