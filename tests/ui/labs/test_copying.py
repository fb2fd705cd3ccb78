import re

import pytest
from samples import ROOT

from kernelscope.ui.cli import main
from kernelscope.ui.labs import student_copy

NOTEBOOKS = ROOT / "notebooks"
LABS = sorted(path.name for path in (NOTEBOOKS / "solutions").glob("*.ipynb"))


def test_there_are_five_labs():
    assert len(LABS) == 5
    assert sorted(path.name for path in (NOTEBOOKS / "labs").glob("*.ipynb")) == LABS


@pytest.mark.parametrize("lab", LABS)
def test_the_students_copy_is_current_and_gives_nothing_away(lab):
    text = (NOTEBOOKS / "labs" / lab).read_text("utf-8")
    remedy = f"Run .ci/checks/notebooks --update notebooks/solutions/{lab}"
    assert text == student_copy((NOTEBOOKS / "solutions" / lab).read_text("utf-8")), remedy
    assert "SOLUTION" not in text
    assert "output_type" not in text


@pytest.mark.parametrize(("flags", "folder"), [([], "labs"), (["--teacher"], "solutions")])
def test_the_command_copies_the_students_labs_or_the_teachers(flags, folder, tmp_path):
    assert main(["labs", str(tmp_path), *flags]) == 0
    for lab in LABS:
        assert (tmp_path / lab).read_text("utf-8") == (NOTEBOOKS / folder / lab).read_text("utf-8")


def test_links_open_the_students_copies():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md"), *NOTEBOOKS.glob("*.ipynb")]
    links = {
        link for page in pages for link in re.findall(r"\]\([\w./]*?(\w+/\d[\w-]+\.ipynb)", page.read_text("utf-8"))
    }
    assert links == {f"labs/{lab}" for lab in LABS}


def test_copying_again_keeps_a_students_work(tmp_path, capsys):
    (tmp_path / LABS[0]).write_text("my answers")
    assert main(["labs", str(tmp_path), "--examples"]) == 0
    assert (tmp_path / LABS[0]).read_text() == "my answers"
    assert "kept" in capsys.readouterr().out
    assert (tmp_path / "tour.ipynb").is_file()
