import json
import subprocess
from pathlib import Path

import pytest
from gating import CLEAN, RACY, SANITIZE, SCRATCH, STRIDED, analyze_command, write
from samples import ROOT

from kernelscope import RequirementError
from kernelscope.ui.cli import main


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("gate")


@pytest.fixture
def command(folder, monkeypatch, capsys):
    """The tests share a folder, and so their builds."""
    monkeypatch.chdir(folder)
    write({"clean.cl": CLEAN, "strided.cl": STRIDED, "racy.cl": RACY})
    return lambda *words: analyze_command(capsys, *words)


@pytest.mark.parametrize(
    ("file", "codes", "status"),
    [
        ("strided.cl", ["spill,uncoalesced"], 1),
        ("strided.cl", ["uncoalesced", "spill"], 1),
        ("strided.cl", ["any"], 1),
        ("strided.cl", ["spill"], 0),
        ("strided.cl", ["any,-uncoalesced"], 0),
        ("clean.cl", ["any"], 0),
    ],
)
def test_only_the_chosen_findings_fail(command, file, codes, status):
    result = command(file, *(word for each in codes for word in ("--fail-on", each)))
    assert result[0] == status
    assert ("strided.cl:3: [uncoalesced] f on Turks" in result[2]) == bool(status)
    assert "VGPRs" in result[1]


@pytest.mark.parametrize(
    ("words", "said"),
    [
        (["--fail-on", "spil"], "The nearest is spill"),
        (["--fail-on", "spill,"], "There are: any"),
        (["--fail-on", "near-roofline"], "good news"),
        (["--fail-on", "race"], "Add --sanitize"),
        (["--fail-on", "faults"], "Add --sanitize"),
        (["--fail-on", "uneven-work"], "Add --profile"),
        (["--threshold", "5%"], "Add --against"),
        (["--against", "absent.ks"], "no baseline at absent.ks"),
        (["--against", "clean.cl"], "no saved report"),
        (["--against", "x", "--threshold", "5"], "looks like 5%"),
        (["--against", "x", "--threshold", "vgpr=5%"], "The nearest is vgprs"),
        (["--summary", "broken.cl"], "would overwrite"),
        (["--save", "broken.cl"], "would overwrite"),
        (["--patch", "p.diff"], "Add --advise"),
        (["--advise", "--patch", "-", "--format", "json"], "both need standard output"),
    ],
)
def test_a_mistake_is_refused_before_any_build(command, words, said):
    write({"broken.cl": "kernel void f() { oops; }"})
    status, out, err = command("broken.cl", *words)
    assert (status, out) == (2, "")
    assert said in err
    assert "oops" not in err


@pytest.mark.parametrize(
    ("codes", "status"),
    [("race", 1), ("faults", 1), ("any", 1), ("spill", 1), ("out-of-bounds", 0), ("-race", 0), ("none", 0)],
)
def test_every_fault_fails_unless_some_are_chosen(command, codes, status):
    assert command("racy.cl", *SANITIZE, f"--fail-on={codes}")[0] == status


def test_a_kernel_that_could_not_run_does_not_pass(command):
    write({"endless.cl": "kernel void f(global volatile int *x) { while (x[0] == x[0]); }"})
    status, out, err = command("endless.cl", *SANITIZE, "--max-steps", 99, "--fail-on", "race", "--format", "json")
    assert status == 1
    assert "not checked: f on Turks: The sanitizer could not run it" in err
    assert json.loads(out)[0]["faults"] is None


@pytest.mark.slow
def test_a_launch_that_another_fault_ends_does_not_pass(command):
    write({"ended.cl": "kernel void f(global volatile int *x) { x[-1] = 0; while (x[0] == x[0]); }"})
    status, _, err = command("ended.cl", *SANITIZE, "--max-steps", 99, "--fail-on", "misaligned")
    assert status == 1
    assert "not checked: f on Turks: The launch ended early" in err


@pytest.mark.parametrize(
    ("code", "said"),
    [("cliff", "along a sweep"), ("small-launch", "no global size"), ("uncoalesced", "takes a profile")],
)
def test_a_finding_that_could_not_show_does_not_pass(command, code, said):
    write({"gather.cl": CLEAN.replace("x[i] += 1", "x[i] = x[(int)x[i]]")})
    status, _, err = command("gather.cl", "--fail-on", code)
    assert status == 1
    assert said in err


def test_any_says_what_it_did_not_look_for(command):
    status, _, err = command("clean.cl", "--fail-on", "any")
    assert status == 0
    assert "no kernel was sanitized: misaligned, out-of-bounds, race, uninitialised" in err


def test_json_rows_have_their_findings_and_faults(command):
    (strided,) = json.loads(command("strided.cl", "--format", "json")[1])
    assert ("uncoalesced", 3) in {(each["code"], each["line"]) for each in strided["findings"] if each["gain"] > 2}
    assert "faults" not in strided
    racy, clean = json.loads(command("racy.cl", "clean.cl", *SANITIZE, "--format", "json")[1])
    assert [(each["code"], {each["line"], each["other_line"]}) for each in racy["faults"]] == [("race", {4, 5})]
    assert clean["faults"] == []


@pytest.mark.slow
def test_a_macro_keeps_its_column_in_json(command):
    (row,) = json.loads(command("strided.cl", "--sweep", "findings=7", "--format", "json")[1])
    assert row["findings"] == 7
    assert row["kernelscope-findings"]


def test_an_import_fails_only_with_a_gate(capsys):
    log = str(ROOT / "tests/formats/importers/samples/ptxas.log")
    assert [main(["import", log, *words]) for words in ([], ["--fail-on", "spill"])] == [0, 1]
    assert main(["import", log, "--fail-on", "uncoalesced"]) == 1
    err = capsys.readouterr().err
    assert "An import has no loops" in err
    assert "samples/ptxas.log:1: [spill]" in err


@pytest.mark.slow
def test_advice_is_a_patch_that_git_applies(command):
    body = "float v = x[i]; for (int k = 0; k < 500; k++) v = v * v * 0.04 + 1; x[i] = v; // é"
    write({"a b/slow.cl": CLEAN.replace("x[i] += 1;", body)})
    words = ("a b/slow.cl", "-d", "gfx1100", "--advise", "--patch")
    status, out, err = command(*words, "-")
    assert (status, "VGPRs" in err) == (0, True)
    Path("wide.cl").write_text(Path("a b/slow.cl").read_text("utf-8"), "utf-16")
    status, table, err = command("wide.cl", *words, "fix.diff")
    assert (status, "VGPRs" in table, "wide.cl is left out of the patch" in err) == (1, True, True)
    assert Path("fix.diff").read_bytes() == out.encode()
    subprocess.run(["git", "apply", "fix.diff"], check=True)
    assert "0.04f" in Path("a b/slow.cl").read_text("utf-8")


def test_a_cell_shows_its_result_and_then_fails(shell):
    shell.run_line_magic("clkernel_defaults", "-d Turks --static --fail-on private-array")
    with pytest.raises(RequirementError, match=r"cell:4: \[private-array\] f on Turks"):
        shell.run_cell_magic("clkernel", "--name r", SCRATCH)
    assert shell.outputs
    assert shell.user_ns["r"].ok
    shell.run_cell_magic("clkernel", "--fail-on none", SCRATCH)
    with pytest.raises(ValueError, match="Add --sanitize"):
        shell.run_cell_magic("clkernel", "--fail-on race", "oops")
