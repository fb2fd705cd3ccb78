"""Copy the labs and examples out of the package. The teacher's copy of a lab is the source of the student's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat

from kernelscope.errors import ArgumentError
from kernelscope.records.files import write_text

_BEGIN, _END = "BEGIN SOLUTION", "END SOLUTION"
_notebooks: Any = nbformat  # it ships no type information


def notebook_folder() -> Path:
    """Inside an installed package, and beside the package in a checkout."""
    package = Path(__file__).parents[2]
    return package / "notebooks" if (package / "notebooks").is_dir() else package.parent / "notebooks"


def copy_notebooks(folder: Path, *, teacher: bool, examples: bool) -> Iterator[tuple[Path, bool]]:
    """Write each notebook that ``folder`` lacks. Gives every path, and whether it was written."""
    sources = sorted(notebook_folder().glob("solutions/*.ipynb"))
    sources += sorted(notebook_folder().glob("*.ipynb")) if examples else []
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise ArgumentError(f"Cannot make the folder {folder}: {error.strerror}.") from None
    for source in sources:
        target = folder / source.name
        is_new = not target.exists()  # one that is there may hold somebody's work
        if is_new:
            text = source.read_text(encoding="utf-8")
            is_for_students = source.parent.name == "solutions" and not teacher
            write_text(target, student_copy(text) if is_for_students else text)
        yield target, is_new


def student_copy(text: str) -> str:
    """A lab without its solutions, and without the outputs that would give them away."""
    notebook = _notebooks.reads(text, as_version=4)
    for cell in notebook.cells:
        cell.source = "\n".join(_without_solutions(cell.source.split("\n")))
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    return str(_notebooks.writes(notebook)) + "\n"


def _without_solutions(lines: list[str]) -> Iterator[str]:
    """In a kernel the markers lie inside comments, whose other lines stay behind as the prompt."""
    is_hidden = False
    for line in lines:
        if _BEGIN in line:
            is_hidden = True
            if line.lstrip().startswith("#"):
                yield line.partition("#")[0] + "# Your code here."
        elif _END in line:
            is_hidden = False
        elif not is_hidden:
            yield line
