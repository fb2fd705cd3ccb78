"""Read the kernelscope cells of a saved notebook."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec
import nbformat

from kernelscope.errors import ArgumentError
from kernelscope.formats.saved.record import FORMAT, MIME_TYPE, NotebookRecord, fields_of

_CELL_MAGIC = re.compile(r"\s*%%(clkernel|clheader)\b(.*)\n?((?s:.*))")
_LINE_MAGIC = re.compile(r"^%(clkernel|clkernel_defaults)\b(.*)", re.MULTILINE)
_VARIABLE = re.compile(r"\{[A-Za-z_]\w*\}|\$[A-Za-z_]")


@dataclass(frozen=True)
class Magic:
    """``body`` is None for a line magic."""

    name: str
    line: str
    body: str | None = None

    @property
    def needs_python(self) -> bool:
        """Whether the line names a variable, whose value only running the notebook would give."""
        return bool(_VARIABLE.search(self.line))


@dataclass(frozen=True)
class NotebookCell:
    """A code cell. ``number`` counts all cells from 1, and ``error`` names the exception that it was saved with."""

    number: int
    magics: tuple[Magic, ...]
    records: tuple[NotebookRecord, ...]
    error: str | None


def read_cells(path: Path) -> list[NotebookCell]:
    try:
        with warnings.catch_warnings(action="ignore"):  # such as for cells with no id
            notebook = nbformat.reads(path.read_bytes(), as_version=4)  # type: ignore[no-untyped-call]
        return [_cell(number, cell) for number, cell in enumerate(notebook.cells, 1) if cell.cell_type == "code"]
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    except ArgumentError as error:
        raise ArgumentError(f"{path}: {error}") from None
    except (ValueError, AttributeError, LookupError, TypeError, nbformat.ValidationError) as error:
        raise ArgumentError(f"{path} is not a whole Jupyter notebook: {str(error)[:200]}") from None


def _cell(number: int, cell: Any) -> NotebookCell:
    source = cell.source.replace("\r\n", "\n")
    if whole := _CELL_MAGIC.fullmatch(source):
        magics = [Magic(whole[1], whole[2], whole[3].removesuffix("\n") + "\n")]
    else:
        magics = [Magic(*found) for found in _LINE_MAGIC.findall(source)]
    magics = [magic for magic in magics if not {"-h", "--help", "?"} & set(magic.line.split())]
    texts = [output.data[MIME_TYPE] for output in cell.outputs if MIME_TYPE in output.get("data", ())]
    error = next((output.ename for output in cell.outputs if output.output_type == "error"), None)
    return NotebookCell(number, tuple(magics), tuple(_record("".join(text), number) for text in texts), error)


def _record(text: str, number: int) -> NotebookRecord:
    try:
        fields = fields_of(text)
        if fields["format"] > FORMAT:
            raise ArgumentError(f"cell {number} was run with kernelscope {fields['kernelscope']}. Upgrade to check it.")
        return msgspec.convert(fields, NotebookRecord)
    except ArgumentError:
        raise
    except (msgspec.MsgspecError, ValueError, KeyError) as error:
        raise ArgumentError(f"the record in the output of cell {number} is damaged ({error}). Run it again.") from None
