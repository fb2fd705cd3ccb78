"""The controls, from the kernel's side. ``test_jupyterlab.py`` drives them in a browser."""

import html
import re

import pytest

from kernelscope.ui.widgets.controls import Controls

KERNEL = "kernel void scale(global float *x) {\n    x[get_global_id(0)] *= N;\n}\n"
BYTES = "kernel void secret(global char *x) { x[get_global_id(0)] = 1; }"
NOTICE = "Changed through the controls"


@pytest.fixture
def run(shell, monkeypatch):
    """Runs a cell, and gives its controls."""
    made, bundle = [], Controls.bundle
    monkeypatch.setattr(Controls, "bundle", lambda self: made.append(self) or bundle(self))

    def run(line, cell=KERNEL):
        shell.outputs.clear()
        shell.run_cell_magic("clkernel", line, cell)
        return made[-1]

    return run


def page(shell):
    return list(shell.outputs.values())[1]


def offered_line(shell):
    return html.unescape(re.search(r"<pre[^>]*>%%clkernel ?(.*?)</pre>", page(shell)["text/html"])[1])


def test_a_change_recompiles_in_place_and_rebinds_the_name(shell, run):
    controls = run("-d Turks -DN=2 --name r")
    places = list(shell.outputs)
    controls.group.value = "64"
    controls.devices.value = "Turks,Radeon HD 6970"
    assert list(shell.outputs) == places
    assert list(shell.user_ns["r"].stats.work_group_size) == [64, 64]
    assert "scale on Turks, Radeon HD 6970" in page(shell)["text/html"]


def test_the_output_says_that_it_is_not_the_cells_until_the_change_is_undone(shell, run):
    controls = run("-d Turks -DN=2")
    assert NOTICE not in page(shell)["text/html"]
    controls.group.value = "64"
    assert all(NOTICE in page(shell)[kind] for kind in ("text/html", "text/plain"))
    assert offered_line(shell) == "-d Turks -DN=2 --work-group-size 64"
    controls.group.value = ""
    assert NOTICE not in page(shell)["text/html"]


@pytest.mark.parametrize(
    ("defaults", "line", "changes", "wanted"),
    [
        ("-d Cayman -DN=3 -w 64", "", {"options": "-DM=1"}, [("Cayman", "-DN=3 -DM=1", 64)]),
        ("-d Cayman -DN=3 -w 64", "-w 128", {"group": "", "devices": "Turks"}, [("Turks", "-DN=3", 64)]),
        ("-d Cayman -DN=3", "-d Turks -DN=4", {"options": "", "devices": ""}, [("Cayman", "-DN=3", 256)]),
        ("-d Turks --sweep N=1,2", "", {"options": "-D N=8"}, [("Turks", "-DN=8", 256)]),
        ("", "-d Turks --sweep N={sizes} --sweep M=5", {"options": "-DN=8"}, [("Turks", "-DN=8 -DM=5", 256)]),
        ("", "-d Turks --sweep N={sizes}", {"group": "64"}, [("Turks", "-DN=1", 64), ("Turks", "-DN=2", 64)]),
        ("", "-dTurks -o '-DN=1 -w'", {"options": "'-DN=(1 + 2)' -w"}, [("Turks", "'-DN=(1 + 2)' -w", 256)]),
        ("-DN=1", "--devices Turks, Cypress", {"devices": "HD 5870"}, [("HD 5870", "-DN=1", 256)]),
    ],
)
def test_the_offered_line_gives_the_result_that_is_shown(shell, run, defaults, line, changes, wanted):
    shell.user_ns["sizes"] = [1, 2]
    shell.run_line_magic("clkernel_defaults", defaults)
    controls = run(f"{line} --name r")
    for name, value in changes.items():
        getattr(controls, name).value = value
    shown = shell.user_ns.pop("r").stats
    assert list(zip(shown.device, shown.options, shown.work_group_size, strict=True)) == wanted
    run(offered_line(shell))
    assert shell.user_ns["r"].stats.equals(shown)


def test_a_change_uses_the_defaults_and_variables_that_its_cell_had(shell, run):
    shell.user_ns["n"] = 2
    controls = run("-d Turks -DN={n} --name r")
    shell.user_ns["n"] = 7
    shell.run_line_magic("clkernel_defaults", "-DLATER")
    controls.group.value = "64"
    assert list(shell.user_ns["r"].stats.options) == ["-DN=2"]
    assert "-DN={n}" in offered_line(shell)


def test_a_swept_group_size_cannot_be_set(run):
    assert run("-d Turks -DN=2 --sweep work-group-size=64,128").group.disabled


def test_a_card_is_added_once_under_any_name(shell, run):
    controls = run("-d Turks,gfx1100 -DN=2 --name r")
    controls.devices.value += ",Radeon HD 6670,Cayman,Radeon RX 7900 XTX"
    assert controls.devices.value == "Turks,gfx1100,Cayman"
    assert list(shell.user_ns["r"].stats.device) == ["Turks", "gfx1100", "Cayman"]


@pytest.mark.parametrize(("name", "value"), [("devices", "<b>Turk"), ("options", "-DN=<b>"), ("options", "'<b>")])
def test_a_bad_value_keeps_the_last_result(shell, run, name, value):
    controls = run("-d Turks -DN=2 --name r")
    before, report = page(shell), shell.user_ns["r"]
    getattr(controls, name).value = value
    assert "not applied" in controls.status.value
    assert "&lt;b&gt;" in controls.status.value
    assert (page(shell), shell.user_ns["r"]) == (before, report)


def test_a_change_that_fails_a_requirement_is_said_to_be_applied(shell, run):
    controls = run('-d Turks -DN=2 --require "work_group_size > 64" --name r')
    controls.group.value = "64"
    assert list(shell.user_ns["r"].stats.work_group_size) == [64]
    assert re.search(r"(?s)was applied, and its result fails.*work_group_size > 64", page(shell)["text/plain"])
    assert not controls.status.value


def test_the_offer_to_reduce_comes_and_goes_with_the_failure(run):
    def buttons():
        return [getattr(child, "description", "") for child in controls.box.children]

    controls = run("-d Turks,gfx900", "kernel void f(global double *x) { *x *= 3; }")
    assert "Reduce the failure" in buttons()
    controls.devices.value = "gfx900"
    assert "Reduce the failure" not in buttons()


def test_a_reduced_failure_is_part_of_the_output_and_hides_the_names(shell, run):
    button, _ = run('-d "Turks,FireStream 9270"', BYTES).box.children[-2:]
    button.click()
    for kind in ("text/html", "text/plain"):
        assert "kernel void f1(global char *v1)" in page(shell)[kind]
    assert "secret" not in page(shell)["text/plain"].partition("secret on")[0]
    assert not button.disabled
