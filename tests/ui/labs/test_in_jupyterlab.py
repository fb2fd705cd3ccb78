import pytest
from lab import jupyterlab
from playwright.sync_api import expect

from kernelscope.ui.cli import main

ANSWER = "out[(id & (width - 1)) << shift | id >> shift] = in[id];"
EDIT = """([marker, old, text]) => {
    const notebook = window.jupyterapp.shell.currentWidget.content;
    notebook.activeCellIndex = notebook.widgets.findIndex(cell => cell.model.sharedModel.source.includes(marker));
    const cell = notebook.activeCell.model.sharedModel;
    cell.source = cell.source.replace(old, text);
}"""


def answer(lab, old, new):
    """Edit the cell of task 3, and run it and its check. Gives the check's output."""
    lab.page.evaluate(EDIT, ["--name shifted", old, new])
    for _ in range(2):
        lab.command("notebook:run-cell-and-select-next")
    return lab.page.locator(".jp-CodeCell", has_text="lab1.task_3()").locator(".jp-OutputArea")


@pytest.mark.slow
def test_a_check_no_longer_says_right_once_the_kernel_does_not_build(browser, tmp_path):
    assert main(["labs", str(tmp_path)]) == 0
    with jupyterlab(browser, tmp_path) as lab:
        lab.open("1-reading-isa.ipynb")
        for _ in range(9):  # as far as the kernel that divides
            lab.command("notebook:run-cell-and-select-next")
        expect(answer(lab, "*/", f"*/ {ANSWER}")).to_contain_text("Right: ")
        check = answer(lab, ANSWER, ANSWER.rstrip(";"))
        expect(check).to_contain_text("Not yet. There is no `shifted`")
        expect(check).not_to_contain_text("Right")
        expect(check).not_to_contain_text("Traceback")
