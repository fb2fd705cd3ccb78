import nbformat
import pytest
from nbclient import NotebookClient
from samples import ROOT

from kernelscope.toolchain.folders import home


@pytest.mark.slow
def test_whose_figures_runs_after_a_plain_setup_and_says_what_more_to_install(tmp_path, monkeypatch):
    for part in home().iterdir():
        if part.is_dir() and not part.name.endswith("-19"):
            (tmp_path / part.name).symlink_to(part)
    monkeypatch.setenv("KERNELSCOPE_HOME", str(tmp_path))
    notebook = NotebookClient(nbformat.read(ROOT / "notebooks" / "whose-figures.ipynb", 4), timeout=300).execute()
    setup, _, verdict, _ = (cell.outputs for cell in notebook.cells if cell.cell_type == "code")
    assert "**the card**" in verdict[0].data["text/markdown"]
    if "the compiler by" not in verdict[0].data["text/markdown"]:  # unless the system has an LLVM 19 of its own
        assert "`kernelscope setup --llvm 19`" in setup[0].text
