"""Each lab's checks, on the teacher's answers, the untouched copy, and the answers in ``answers/``."""

import re
import tomllib
from pathlib import Path

import nbformat
import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output
from samples import ROOT

ANSWERS = {path.stem: tomllib.loads(path.read_text("utf-8")) for path in Path(__file__).parent.glob("answers/*.toml")}
LABS = sorted(path.stem for path in (ROOT / "notebooks" / "solutions").glob("*.ipynb"))
SOLUTION = re.compile(r"(BEGIN SOLUTION.*\n)(?:.*\n)*(?=.*END SOLUTION)")


def cells_of(folder, lab):
    cells = nbformat.read(ROOT / "notebooks" / folder / f"{lab}.ipynb", 4).cells
    return {cell.metadata.nbgrader.grade_id: cell.source for cell in cells if cell.cell_type == "code"}


def tasks_of(lab):
    return [name.removesuffix("-check") for name in cells_of("solutions", lab) if name.endswith("-check")]


def answered(cell, answer):
    if "solution" in answer:
        cell = SOLUTION.sub(lambda found: f"{found[1]}{answer['solution']}\n", cell)
    for old, new in answer.get("edit", {}).items():
        assert old in cell
        cell = cell.replace(old, new)
    return cell


def run(cell):
    """What it printed, and what it raised."""
    with capture_output() as captured:
        result = InteractiveShell.instance().run_cell(cell, store_history=True)
    return captured.stdout, result.error_before_exec or result.error_in_exec


@pytest.fixture(scope="module")
def solved(request, tmp_path_factory):
    """The teacher's cells of a lab, which have all run."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", str(tmp_path_factory.mktemp("ipython")))
        shell, cells = InteractiveShell.instance(), cells_of("solutions", request.param)
        try:
            for name, cell in cells.items():
                printed, error = run(cell)
                assert not error, name
                assert printed.startswith("Right") == name.endswith("-check")
            yield cells
        finally:
            shell.restore_sys_module_state()
            InteractiveShell.clear_instance()


@pytest.mark.parametrize("lab", LABS)
def test_every_task_has_a_right_answer_and_three_wrong_ones_with_hints_of_their_own(lab):
    assert list(ANSWERS[lab]) == tasks_of(lab)
    for answers in ANSWERS[lab].values():
        hints = {answer.get("hint") for answer in answers.values()}
        assert None in hints
        assert len(hints) > 3


@pytest.mark.slow
@pytest.mark.parametrize("lab", LABS)
def test_in_the_students_copy_every_check_and_nothing_else_fails(lab, shell):
    for name, cell in cells_of("labs", lab).items():
        error = run(cell)[1]
        if name.endswith("-check"):
            assert type(error) is AssertionError, name
            assert re.search(r"still None|still empty| yet\b", str(error)), name
        else:
            assert not error, name


@pytest.mark.slow
@pytest.mark.parametrize(
    ("solved", "task", "answer"),
    [
        pytest.param(lab, task, answer, id=f"{lab[0]}-{task}-{title}")
        for lab in LABS
        for task, answers in ANSWERS[lab].items()
        for title, answer in answers.items()
    ],
    indirect=["solved"],
    scope="module",
)
def test_an_answer_after_a_right_one_gets_the_hint_that_fits(solved, task, answer):
    run(answered(solved[task], answer))
    printed, error = run(solved[f"{task}-check"])
    assert not run(solved[task])[1]
    if "hint" in answer:
        assert type(error) is AssertionError, error
        assert answer["hint"] in str(error)
        assert "".join(printed.split()).endswith("".join(f"Not yet. {error}".split()))  # and no traceback
    else:
        assert not error
        assert printed.startswith("Right")
