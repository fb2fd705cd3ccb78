import json
import shutil
from pathlib import Path

import pytest
from gating import CLEAN, RACY, SCRATCH, STRIDED, analyze_command, write
from markdown_it import MarkdownIt
from msgspec import structs

from kernelscope import ArgumentError, Launch, Report, RequirementError, analyze, gate
from kernelscope.studies.findings import table
from kernelscope.studies.gate import alerts
from kernelscope.views import gate as view

OTHER = "kernel void g(global int *y, int n) { y[get_global_id(0)] = n; }\n"


def built(text, devices="Turks", **settings):
    return analyze(text, devices, **settings)


def standings(result):
    return list(zip(result.changes.kernel, result.changes.standing, strict=True))


def edited(report, **figures):
    """As if the compiler had given these figures."""
    (entry,) = report.entries
    listing = report.rows[0].listing
    packed = structs.replace(listing, figures=structs.replace(listing.figures, **figures)).pack()
    outcomes = (structs.replace(entry.result.outcomes[0], packed=packed),)
    return Report([structs.replace(entry, result=structs.replace(entry.result, outcomes=outcomes))])


def test_a_regression_fails_and_its_undoing_passes():
    worse, better = gate(built(STRIDED), against=built(CLEAN)), gate(built(CLEAN), against=built(STRIDED))
    assert (worse.passed, standings(worse), list(worse.changes.regressed)) == (False, [("f", "regressed")], ["time"])
    assert (better.passed, standings(better)) == (True, [("f", "improved")])
    assert worse.changes.time_ratio[0] == pytest.approx(1 / better.changes.time_ratio[0])
    with pytest.raises(RequirementError, match="f on Turks: regressed: modelled time"):
        worse.enforce()
    assert standings(gate(built(CLEAN), against=built(CLEAN), threshold=0)) == [("f", "unchanged")]


def test_the_threshold_is_where_it_starts_to_fail():
    loss = gate(built(STRIDED), against=built(CLEAN)).changes.time_ratio[0] - 1
    for threshold, passes in ((loss * 1.01, True), (f"time={loss * 99}%", False), ({"time": None}, True)):
        assert gate(built(STRIDED), against=built(CLEAN), threshold=threshold).passed == passes


def test_a_change_within_the_models_margin_fails_only_with_a_threshold():
    text = CLEAN.replace("x[i] += 1;", "float v = x[i]; for (int k = 0; k < N; k++) v = v * v + 1; x[i] = v;")
    old, new = (built(text.replace("N", trips)) for trips in ("1000", "1200"))
    assert standings(gate(new, against=old)) == [("f", "changed")]
    strict = gate(new, against=old, threshold="5%")
    assert not strict
    assert "threshold 5%; within the model's margin" in repr(strict)


def test_new_scratch_memory_fails_whatever_the_percentage():
    result = gate(built(SCRATCH), against=built(CLEAN), threshold=["1000%", "time=off"])
    assert list(result.changes.regressed) == ["scratch_bytes"]


@pytest.mark.slow
def test_alu_instructions_stand_in_where_the_model_has_no_time():
    old, new = (built(CLEAN.replace("+= 1", f"= {name}(x[i])"), "gfx1103") for name in ("native_sin", "sin"))
    assert old.stats.throughput.isna().all()
    assert list(gate(new, against=old).changes.regressed) == ["alu"]
    assert standings(gate(old, against=new)) == [("f", "improved")]


def test_registers_are_judged_only_on_request():
    old = built(CLEAN)
    new = edited(old, vgprs=old.stats.vgprs[0].item() + 1)
    assert standings(gate(new, against=old)) == [("f", "changed")]
    assert standings(gate(new, against=old, threshold={"vgprs": 0.01})) == [("f", "regressed")]


def test_an_unknown_figure_is_neither_none_nor_a_gain():
    known = built(SCRATCH)
    unknown = edited(known, scratch_bytes=None)
    for old, new in ((known, unknown), (unknown, known)):
        result = gate(new, against=old, threshold="time=off")
        assert (result.passed, standings(result)) == (False, [("f", "not compared")])
    assert "sgprs: No build has this figure" in repr(gate(known, against=known, threshold="sgprs=0%"))


@pytest.mark.slow
def test_kernels_may_come_and_go_but_a_new_name_hides_nothing():
    both, one = built(CLEAN + OTHER), built(CLEAN)
    added, removed = gate(both, against=one), gate(one, against=both)
    assert (added.passed, standings(added)) == (True, [("f", "unchanged"), ("g", "new")])
    assert (removed.passed, standings(removed)) == (True, [("f", "unchanged"), ("g", "removed")])
    renamed = gate(built(STRIDED.replace(" f(", " h(")), against=both)
    assert standings(renamed) == [("h", "regressed"), ("g", "removed")]
    assert standings(gate(built(CLEAN + OTHER, kernels="f"), against=both)) == [("f", "unchanged")]


def test_a_baseline_with_nothing_in_common_does_not_pass():
    assert "nothing was compared" in repr(gate(built(OTHER), against=built(CLEAN)))
    assert standings(gate(built(CLEAN, "Cypress"), against=built(CLEAN))) == [("f", "not compared")]
    assert gate(built(CLEAN, "HD 5870"), against=built(CLEAN, "Cypress"))
    assert standings(gate(built(CLEAN), against=built(CLEAN, "Turks,Cypress"))) == [
        ("f", "unchanged"),
        ("f", "removed"),
    ]


def test_a_smaller_launch_does_not_hide_slower_code():
    old, small = built(CLEAN, launch=Launch(1 << 24, 64)), Launch(1024, 64)
    assert standings(gate(built(STRIDED, launch=small), against=old)) == [("f", "not compared")]
    same = gate(old, against=built(CLEAN, launch=small))
    assert same
    assert "1,024 work-items, groups of 64 -> 16,777,216 work-items" in repr(same)
    assert "differs" not in repr(gate(old, against=built(CLEAN, launch=Launch("16777216", (64,)))))
    assert standings(gate(built(CLEAN, launch=Launch(1 << 24, 1024)), against=old)) == [("f", "broken")]


def test_another_compiler_is_named():
    (entry,) = built(CLEAN).entries
    old = Report([structs.replace(entry, result=structs.replace(entry.result, compiler="LLVM 19.1.7"))])
    assert "compiler differs from the baseline's: LLVM 19.1.7" in gate(built(CLEAN), against=old).to_markdown()


def test_every_row_of_a_large_sweep_is_modelled(monkeypatch):
    for module in (table, alerts):
        monkeypatch.setattr(module, "MAX_MODELLED", 1)
    body = "float v = x[i]; if (N == 0 && (i & 1)) for (int k = 0; k < 99; k++) v = v * v + 1; x[i] = v;"
    report = Report(built(CLEAN.replace("x[i] += 1;", body), sweep={"N": [0, 1]}).entries)
    assert "divergent-branch" not in set(report.findings.code)
    assert "[divergent-branch] f on Turks (N=0)" in repr(gate(report, "divergent-branch"))


@pytest.mark.slow
def test_a_kernel_near_its_roofline_passes_unless_its_scratch_memory_is_named():
    report = built(CLEAN.replace("+= 1", "= cos((double)x[i])").replace("float", "double"), "H100")
    assert (list(report.findings.code), report.stats.scratch_bytes[0] > 0) == (["near-roofline"], True)
    assert gate(report, "any")
    assert "near-roofline" not in gate(report).to_sarif()
    assert "[private-array]" in repr(gate(report, "private-array"))


def test_faults_come_from_the_sanitizers_tables():
    report = built(RACY)
    assert "It was not sanitized" in repr(gate(report, "race"))
    faults = report.sanitize("f", "Turks", {}, 128, 128, seed=0)
    assert "[race]" in repr(gate(report, faults=faults))
    assert gate(report, "misaligned", faults=[faults])
    for reports, tables in ((built(CLEAN), faults), (report, faults[faults.line > 99]), ("f.cl", ())):
        with pytest.raises(ArgumentError):
            gate(reports, faults=tables)


@pytest.mark.slow
def test_a_folder_is_the_baseline_of_several_files_in_any_checkout(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write({"main/a/k.cl": CLEAN, "main/b/k.cl": STRIDED, "main/g.cl": OTHER})
    assert analyze_command(capsys, "main/a/k.cl", "main/b/k.cl", "main/g.cl", "--save", "base/")[0] == 0
    shutil.move("main", "topic")
    files = ("topic/b/k.cl", "topic/a/k.cl", "topic/g.cl", "--against", "base", "--summary", "summary.md")
    status, out, _ = analyze_command(capsys, *files, "--format", "json")
    assert (status, {row["baseline"]["standing"] for row in json.loads(out)}) == (0, {"unchanged"})

    write({"topic/a/k.cl": STRIDED, "topic/g.cl": OTHER.replace("= n", "= oops")})
    before = Path("base/a/k.cl.ks").read_bytes()
    assert analyze_command(capsys, *files, "--save", "base")[0] == 1
    assert Path("base/a/k.cl.ks").read_bytes() == before
    first, second = Path("summary.md").read_text().split("\n\n## ")
    assert first.startswith("## The gate passed: 3 unchanged")
    assert "1 regressed, 1 broken, 1 unchanged" in second
    assert "| **regressed** | `topic/a/k.cl:1` |" in second
    assert "use --against base/g.cl.ks" in analyze_command(capsys, "topic/g.cl", "--baseline", "base/g.cl.ks")[2]


@pytest.mark.slow
def test_a_users_text_stays_text_in_markdown(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    name, error = "`a` | <b>*c* [d](e).cl", "``` <img src=x> @team"
    write({name: STRIDED, "bad.cl": f"#error {error}\n{OTHER}"})
    analyze_command(capsys, name, "--save", "base.ks")
    out = analyze_command(capsys, name, "bad.cl", "--against", "base.ks", "-D", "V=<i>@team", "--format", "markdown")[1]
    blocks = MarkdownIt("commonmark").enable("table").parse(out)
    spans = [span for block in blocks for span in block.children or ()]
    assert {span.type for span in spans} <= {"text", "code_inline", "strong_open", "strong_close"}
    assert f"{name}:3" in {span.content for span in spans if span.type == "code_inline"}
    assert any(error in block.content for block in blocks if block.type == "fence")
    words = "".join(span.content for span in spans if span.type == "text")
    assert "V=<i>@\u2060team" in words


def test_a_long_summary_is_cut_to_fit_a_comment(monkeypatch):
    result = gate([built(STRIDED), built(SCRATCH)], "uncoalesced,private-array")
    monkeypatch.setattr(view, "MAX_MARKDOWN", len(result.to_markdown()) - 1)
    assert len(result.to_markdown()) <= view.MAX_MARKDOWN
    assert "more, which --format json has" in result.to_markdown()
