"""Read the kernelscope cells of a saved notebook."""

import json
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from kernelscope.errors import ArgumentError
from kernelscope.formats.saved.allowance import Allowance, TooLargeError
from kernelscope.formats.saved.record import FORMAT, MIME_TYPE, NotebookRecord, fields_of
from kernelscope.records.base import Record

_CELL_MAGIC = re.compile(r"\s*%%(clkernel|clheader)\b(.*)\n?((?s:.*))")
_LINE_MAGIC = re.compile(r"^%(clkernel|clkernel_defaults)\b(.*)", re.MULTILINE)
_VARIABLE = re.compile(r"\{[A-Za-z_]\w*\}|\$[A-Za-z_]")
MAX_RESULTS, MAX_LINE = 2_000, 16_000


@dataclass(frozen=True)
class Magic:
    """``body`` is None for a line magic."""

    name: str
    line: str
    body: str | None = None
    number: int = 1
    """Of its line in the cell."""

    @property
    def needs_python(self) -> bool:
        """Whether the line names a variable, whose value only running the notebook would give.

        So does a tuning, whose winners depend on runs with the notebook's arrays.
        """
        return bool(_VARIABLE.search(self.line)) or "--tune" in self.line.split()


@dataclass(frozen=True)
class NotebookCell:
    """A code cell. ``number`` counts all cells from 1, and ``error`` names the exception that it was saved with."""

    number: int
    magics: tuple[Magic, ...]
    records: tuple[NotebookRecord, ...]
    error: str | None


class _Output(Record, frozen=True):
    data: dict[str, Any] = msgspec.field(default_factory=dict)
    ename: str | None = None


class _Cell(Record, frozen=True):
    cell_type: str
    source: str | list[str]
    outputs: tuple[_Output, ...] = ()


class _Notebook(Record, frozen=True):
    """What is needed of format 4. nbformat would make an object of every value, and hold each against its schema."""

    nbformat: int
    cells: tuple[_Cell, ...]


def read_cells(path: Path) -> list[NotebookCell]:
    """Its code cells. Raises ArgumentError if a record is damaged, or holds a build that cannot be admitted."""
    whole, records, cells, count = Allowance("the notebook"), Allowance("its records"), [], 0
    try:
        with path.open("rb") as file:
            notebook = msgspec.convert(json.loads(whole.spend(file.read(whole.size + 1))), _Notebook)
        for number, cell in enumerate(notebook.cells, 1):
            if cell.cell_type == "code":
                magics = _magics("".join(cell.source), number)
                texts = [output.data[MIME_TYPE] for output in cell.outputs if MIME_TYPE in output.data]
                if (count := count + max(len(magics), len(texts))) > MAX_RESULTS:
                    raise TooLargeError(f"its magics and results pass the limit of {MAX_RESULTS:,}")
                found = tuple(_record(text, number, records, path.parent) for text in texts)
                error = next((output.ename for output in cell.outputs if output.ename), None)
                cells.append(NotebookCell(number, magics, found, error))
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror}.") from None
    except TooLargeError as error:
        raise ArgumentError(f"{path} is too large to check: {error}. Split it into several.") from None
    except ArgumentError as error:
        raise ArgumentError(f"{path}: {error}") from None
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise ArgumentError(f"{path} is not a whole Jupyter notebook: {str(error)[:200]}") from None
    return cells


def _magics(source: str, number: int) -> tuple[Magic, ...]:
    source = source.replace("\r\n", "\n")
    if whole := _CELL_MAGIC.fullmatch(source):
        magics = [
            Magic(whole[1], whole[2], whole[3].removesuffix("\n") + "\n", source.count("\n", 0, whole.start(1)) + 1)
        ]
    else:
        magics = [Magic(found[1], found[2]) for found in islice(_LINE_MAGIC.finditer(source), MAX_RESULTS + 1)]
    if any(len(magic.line) > MAX_LINE for magic in magics):
        raise ArgumentError(f"the magic's line in cell {number} passes the limit of {MAX_LINE:,} characters.")
    return tuple(magic for magic in magics if not {"-h", "--help", "?"} & set(magic.line.split()))


def _record(text: Any, number: int, allowance: Allowance, folder: Path) -> NotebookRecord:
    try:
        fields = fields_of("".join(text), allowance)
        if fields.get("format", FORMAT) <= FORMAT:
            record = msgspec.convert(fields, NotebookRecord)
            record.table.check()
            record.plan.builds(folder)
            record.plan.restored_launch()
            return record
        release = str(fields["kernelscope"])[:40]
    except TooLargeError:
        raise
    except (msgspec.MsgspecError, ValueError, KeyError, TypeError, RecursionError) as error:
        cause = str(error)[:400].rstrip(".")
        raise ArgumentError(
            f"the record in the output of cell {number} is damaged or was edited, so nothing was built ({cause}). "
            "Read the cell, and run it again."
        ) from None
    raise ArgumentError(f"cell {number} was run with kernelscope {release}. Upgrade to check it.")
