import json
import zipfile

import numpy as np
import pytest
from samples import CASES

import kernelscope
from kernelscope import ArgumentError, Launch, analyze, load
from kernelscope.formats.saved import archive
from kernelscope.toolchain import locate

SOURCE = """#include "scale.h"
kernel void f(global float *x, local float *tile, int n) { for (int i = 0; i < n; i++) x[i] = F(x[i]) * SCALE; }"""


@pytest.fixture
def report(tmp_path):
    (tmp_path / "inc").mkdir()
    (tmp_path / "inc" / "scale.h").write_text("#define SCALE 3")
    (tmp_path / "f.cl").write_text(SOURCE)
    launch = Launch((64, 64), ("W", 1), {"n": np.int32(7), "tile": "W * 256"}, {2: 7})
    sweep = {"F": ["cos", "absent"], "W": [64]}
    return analyze(tmp_path / "f.cl", "Turks,gfx1100", ["-I", str(tmp_path / "inc")], sweep, launch=launch)


def test_a_saved_report_opens_whole_with_no_compilers(report, tmp_path, monkeypatch):
    report.save(tmp_path / "r.ks")
    monkeypatch.setattr(locate, "_llvm_prefixes", lambda *_: [])
    monkeypatch.setenv("KERNELSCOPE_HOME", str(tmp_path / "nothing"))
    opened = load(tmp_path / "r.ks")
    assert list(opened.stats.status) == ["ok", "error"] * 2
    assert opened.stats.equals(report.stats)
    assert opened.findings.equals(report.findings)
    assert opened.listing("f", "gfx1100") == report.listing("f", "gfx1100")
    assert opened.entries[0].build == report.entries[0].build
    assert opened.launch.trips == {2: 7}
    assert "MUL_IEEE" in opened.to_html()


def test_the_file_is_json_with_no_path_of_this_machine(report, tmp_path):
    report.save(tmp_path / "r.ks")
    with zipfile.ZipFile(tmp_path / "r.ks") as saved:
        members = {name: saved.read(name).decode() for name in saved.namelist()}
    assert all(json.loads(text) for text in members.values())
    assert not [name for name, text in members.items() if str(tmp_path) in text]


def test_a_save_that_fails_leaves_the_old_file(report, tmp_path, monkeypatch):
    path = tmp_path / "out" / "r.ks"
    with pytest.raises(ArgumentError, match="Cannot write"):
        report.save(path)
    path.parent.mkdir()
    path.write_text("old")

    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(archive.BuildPlan, "of", interrupt)
    with pytest.raises(KeyboardInterrupt):
        report.save(path)
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_later_format_asks_for_an_upgrade(report, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(archive, "FORMAT", archive.FORMAT + 1)
        report.save(tmp_path / "r.ks")
    with pytest.raises(ArgumentError, match="Upgrade"):
        load(tmp_path / "r.ks")


def test_a_damaged_file_is_refused_by_name(report, tmp_path):
    report.save(tmp_path / "r.ks")
    whole = (tmp_path / "r.ks").read_bytes()
    for damaged in (whole[:-30], whole[:200], whole[:300] + bytes(40) + whole[340:]):
        (tmp_path / "bad.ks").write_bytes(damaged)
        with pytest.raises(ArgumentError, match=r"bad\.ks is damaged"):
            load(tmp_path / "bad.ks")


def test_a_saved_spilling_kernel_can_still_be_simulated(tmp_path):
    built = analyze(CASES / "pressure.cl", "Turks", "-DN=8 -max-registers=8")
    built.save(tmp_path / "r.ks")
    args = {"out": np.zeros((4, 4), "f"), "in": np.ones((32, 4), "f"), "rounds": 1}
    runs = [each.simulate("accumulate", "Turks", args, 4) for each in (built, load(tmp_path / "r.ks"))]
    assert runs[1].counts["reload"] > 0
    assert np.array_equal(runs[0].outputs["out"], runs[1].outputs["out"])


def test_the_source_hash_follows_the_text_and_what_it_includes(report, tmp_path):
    def digest():
        return analyze(tmp_path / "f.cl", "Turks", ["-DF=cos", "-I", str(tmp_path / "inc")]).stats.source_hash[0]

    (tmp_path / "f.cl").write_text(SOURCE, encoding="utf-16", newline="\r\n")
    assert digest() == report.stats.source_hash[0]
    (tmp_path / "inc" / "scale.h").write_text("#define SCALE 4")
    assert digest() != report.stats.source_hash[0]


def test_every_public_name_can_be_imported():
    assert all(getattr(kernelscope, name) for name in kernelscope.__all__)
