"""The manual's tasks run as they are written, and its links lead somewhere."""

import re
import shlex

import pytest
from samples import CASES, ROOT

from kernelscope.ui.cli import main

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
TASKS = dict(each.split("\n", 1) for each in (ROOT / "docs" / "tasks.md").read_text().split("\n## ")[1:])


def blocks(task):
    return re.findall(r"```\w+\n(.*?)```", TASKS[task], re.DOTALL)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_has_its_page_and_its_heading():
    broken = []
    for page in PAGES:
        for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {path}#{anchor}")
    assert broken == []


def test_the_readme_leads_with_the_tasks_and_lists_every_page():
    links = re.findall(r"\]\(docs/(\w+\.md)#?([^)]*)\)", PAGES[0].read_text().partition("## Manual")[2])
    assert {anchor for _, anchor in links[: len(TASKS)]} == anchors(ROOT / "docs" / "tasks.md") - {"tasks"}
    assert {name for name, _ in links} == {page.name for page in PAGES[1:]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("task", "shown"),
    [
        ("Find a spill", ["spills registers", "Next spill", "Live registers"]),
        ("Choose a variant", ["On Turks: COS=native_cos, ", "On H100: COS=native_cos, ", "Changes"]),
        ("Profile", ["uncoalesced", "no faults found", "Worst access"]),
        ("Tune", ["On H100: WORK=", "the best of 12 builds"]),
    ],
)
def test_a_task_in_a_notebook_shows_what_its_steps_name(shell, task, shown):
    for cell in blocks(task):
        shell.run_cell(cell).raise_error()
    output = "".join(each.get(kind, "") for each in shell.outputs.values() for kind in ("text/plain", "text/html"))
    assert [text for text in shown if text not in output] == []


@pytest.mark.parametrize("task", ["Gate", "Teach"])
def test_a_task_in_a_terminal_passes(task, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for line in blocks(task)[0].splitlines():
        assert main([str(CASES / "power.cl") if "*" in word else word for word in shlex.split(line)[1:]]) == 0
    assert any(tmp_path.glob("*/*"))
