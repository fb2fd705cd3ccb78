"""``%%clkernel --run``, in a real IPython."""

import os
import subprocess
import sys

import numpy as np
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from kernelscope import ArgumentError, KernelscopeError
from kernelscope.toolchain.pocl import opencl_environment

SCALE = "kernel void scale(global float *out, global const float *in, float by) {\n"
SCALE += "    out[get_global_id(0)] = in[get_global_id(0)] * by * GAIN;\n}\n"

WITH_CONTEXT = f"""
import numpy as np, pyopencl as cl, pyopencl.array
from IPython.core.interactiveshell import InteractiveShell

shell, ctx = InteractiveShell.instance(), cl.Context(cl.get_platforms()[0].get_devices()[-1:])
x = cl.array.to_device(cl.CommandQueue(ctx), np.ones(64, np.float32))
shell.user_ns.update(ctx=ctx, x=x, out=cl.Buffer(ctx, cl.mem_flags.READ_WRITE, 256), by=3)
shell.run_line_magic("load_ext", "kernelscope")
shell.run_cell_magic("clkernel", "-d Turks -DGAIN=1 --run --arg in=x --repeats 1 --times t", {SCALE!r})
times = shell.user_ns["t"]
assert times.measured_on[0].startswith(ctx.devices[0].name + " ("), times.measured_on[0]
assert ctx.devices[0].name != ctx.devices[0].platform.get_devices()[0].name
assert (times.outputs()["out"].view(np.float32) == 3).all()
"""


@pytest.fixture
def notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    shell = InteractiveShell.instance()
    shell.run_line_magic("load_ext", "kernelscope")
    x = np.arange(64, dtype=np.float32)
    shell.user_ns.update(x=x, out=np.zeros_like(x), by=3, expected=6.0 * x, ctx="not a context")
    yield shell
    shell.restore_sys_module_state()
    InteractiveShell.clear_instance()


def test_a_cell_runs_with_the_notebooks_variables(notebook):
    line = "-d Turks --sweep GAIN=1,2 --run --arg in=x --reference expected --repeats 2 --times t"
    with capture_output() as captured:
        notebook.run_cell_magic("clkernel", line, SCALE)
    assert notebook.user_ns["t"].agrees.tolist() == [False, True]
    html = captured.outputs[-1].data["text/html"]
    assert "Error against the reference" in html
    assert "The time of each variant against its error" in html
    assert "No global size was given" in html
    assert not captured.stderr


def shown(notebook, line, cell=SCALE):
    with capture_output() as captured:
        notebook.run_cell_magic("clkernel", f"-d Turks {line}", cell)
    return "".join(output.data.get("text/html", "") for output in captured.outputs)


def test_two_kernels_are_not_said_to_be_right(notebook):
    cell = "kernel void a(global float *out) { *out = 1; } kernel void b(global float *out) { *out = 2; }"
    html = shown(notebook, "--run --repeats 1 --times t", cell)
    assert notebook.user_ns["t"][["agrees", "max_error"]].isna().all(axis=None)
    assert "2 with no check of the output" in html
    assert "--sequence first --sequence second" in html


@pytest.mark.parametrize(
    "flags", ["--run --repeats 1", "--profile", "--sanitize", pytest.param("--tune", marks=pytest.mark.slow)]
)
def test_a_size_from_a_variable_is_named_with_its_value(notebook, flags):
    notebook.user_ns.update(global_size=16, local_size=np.array([8]))
    line = f"--sweep GAIN=1,1.0f --arg in=x {flags}"
    html = shown(notebook, line)
    assert "The global size is 16, from the Python variable global_size" in html
    assert "The local size is 8, from the Python variable local_size" in html
    assert ("changed only 15 of the 64 numbers in out" in html) == ("--run" in flags)


def test_a_size_that_a_flag_or_a_sweep_overrides_is_not_named(notebook):
    notebook.user_ns.update(global_size=16, local_size=8)
    html = shown(notebook, "-DGAIN=1 --arg in=x --run --repeats 1 --global-size 64 --sweep work-group-size=32,64")
    assert "Python variable" not in html
    assert "changed only" not in html


def test_a_refused_size_is_traced_to_its_variable(notebook):
    notebook.user_ns.update(local_size=48)
    with pytest.raises(ArgumentError, match=r"not a multiple.*48, from the Python variable local_size"):
        shown(notebook, "-DGAIN=1 --arg in=x --run")


def test_a_missing_variable_is_named(notebook):
    with capture_output(), pytest.raises(ArgumentError, match="no value for the argument 'in'"):
        notebook.run_cell_magic("clkernel", "-d Turks -DGAIN=1 --run", SCALE)


def test_an_option_for_measuring_needs_run(notebook):
    with pytest.raises(ArgumentError, match="Add --run"):
        notebook.run_cell_magic("clkernel", "--repeats 3", SCALE)


def test_the_notebooks_context_names_the_device(tmp_path):
    """PoCL is asked for two devices, and the context has the one that is not the default."""
    environment = os.environ | opencl_environment() | {"POCL_DEVICES": "basic pthread", "IPYTHONDIR": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", WITH_CONTEXT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr


def test_sequences_are_launched_in_turn_and_compared(notebook):
    cell = """kernel void once(global float *x) { x[get_global_id(0)] *= 2; }
    kernel void twice(global float *x) { x[get_global_id(0)] *= 4; }"""
    with capture_output():
        line = "-d Turks --run --on cpu --sequence twice --sequence once,once --sequence once --repeats 1 --times t"
        notebook.run_cell_magic("clkernel", line, cell)
    assert notebook.user_ns["t"].agrees.tolist()[1:] == [True, False]


def test_a_device_that_is_not_there_is_named(notebook):
    with capture_output(), pytest.raises(KernelscopeError, match="no-such-card"):
        notebook.run_cell_magic("clkernel", "-d Turks -DGAIN=1 --run --arg in=x --on no-such-card", SCALE)


def test_the_drivers_ptx_needs_an_nvidia_device(notebook):
    with capture_output(), pytest.raises(KernelscopeError, match="NVIDIA"):
        notebook.run_cell_magic("clkernel", "-d Turks -DGAIN=1 --run --arg in=x --on cpu --driver-ptx", SCALE)
