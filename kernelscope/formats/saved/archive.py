"""The saved form of a report: a ZIP archive of JSON. docs/reproducing.md describes it."""

import zipfile
import zlib
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec import structs

from kernelscope.compiling.outlines import guessed_outline, outlines_of
from kernelscope.errors import ArgumentError
from kernelscope.formats.saved.plans import BuildPlan
from kernelscope.records.base import Record
from kernelscope.records.builds import BuildResult, Entry
from kernelscope.records.files import replacing
from kernelscope.records.launch import Launch
from kernelscope.records.listing import Listing
from kernelscope.records.outline import Outline
from kernelscope.records.provenance import relative_path
from kernelscope.results.collection import Results
from kernelscope.version import __version__

T = TypeVar("T")

FORMAT = 1
_INDEX = "report.json"
_MAX_MEMBER_BYTES = 512 << 20


class _Header(Record, frozen=True):
    format: int
    kernelscope: str


class _Index(_Header, frozen=True):
    plan: BuildPlan
    results: tuple[BuildResult, ...]
    """One for each step of the plan. Listings are members of their own."""
    outlines: tuple[Outline, ...] = ()
    outline_of_step: tuple[int, ...] = ()
    """Indices into ``outlines``. The first release saved neither."""


def write_report(report: Results, path: Path) -> None:
    folder = path.expanduser().resolve().parent
    with replacing(path) as file, zipfile.ZipFile(file, "w") as archive:

        def add(name: str, content: bytes) -> None:
            archive.writestr(
                zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED
            )  # undated, so equal reports are equal

        results = []
        for step, entry in enumerate(report.entries):
            for place, outcome in enumerate(entry.result.outcomes):
                if listing := outcome.listing():
                    add(_listing_name(step, place), msgspec.json.encode(listing))
            outcomes = tuple(structs.replace(outcome, packed=None) for outcome in entry.result.outcomes)
            includes = tuple(relative_path(name, folder) for name in entry.result.includes)
            results.append(structs.replace(entry.result, outcomes=outcomes, includes=includes))
        plan = BuildPlan.of(report.entries, report.launch, folder)
        outlines: dict[Outline, int] = {}
        numbers = tuple(outlines.setdefault(each, len(outlines)) for each in outlines_of(report.entries))
        add(_INDEX, msgspec.json.encode(_Index(FORMAT, __version__, plan, tuple(results), tuple(outlines), numbers)))
        add("stats.json", report.stats.to_json(orient="records").encode())


def is_saved_report(path: Path) -> bool:
    """Whether a file starts as a ZIP archive does. One that is cut short still does."""
    try:
        with path.expanduser().open("rb") as file:
            return file.read(4) == b"PK\3\4"
    except OSError:
        return False


def read_report(path: Path) -> tuple[list[Entry], Launch | None]:
    try:
        with zipfile.ZipFile(path.expanduser()) as archive:
            if _INDEX not in archive.namelist():
                raise ArgumentError(f"{path} is a ZIP archive, but no saved report. Save a spreadsheet as CSV first.")
            header = _read(archive, _INDEX, _Header)
            if header.format > FORMAT:
                raise ArgumentError(
                    f"{path} was saved by kernelscope {header.kernelscope} in format {header.format}, and this "
                    f"release reads up to format {FORMAT}. Upgrade kernelscope."
                )
            return _restore(archive, path.expanduser().resolve().parent)
    except ArgumentError:
        raise
    except (OSError, zipfile.BadZipFile, zlib.error, EOFError, LookupError, ValueError, RuntimeError) as error:
        raise ArgumentError(f"{path} is damaged, and cannot be opened: {error}.") from None


def _restore(archive: zipfile.ZipFile, folder: Path) -> tuple[list[Entry], Launch | None]:
    index, names = _read(archive, _INDEX, _Index), set(archive.namelist())
    entries = []
    parts = zip(index.plan.steps, index.plan.builds(folder), index.results, _outlines(index), strict=True)
    for number, (step, build, result, outline) in enumerate(parts):
        outcomes = list(result.outcomes)
        for place, outcome in enumerate(outcomes):
            if (name := _listing_name(number, place)) in names:
                outcomes[place] = structs.replace(outcome, packed=_read(archive, name, Listing).pack())
        includes = tuple(str((folder / name).resolve()) for name in result.includes)
        whole = structs.replace(result, outcomes=tuple(outcomes), includes=includes)
        entries.append(Entry(step.device, step.variant, build, whole, outline))
    return entries, index.plan.restored_launch()


def _outlines(index: _Index) -> list[Outline]:
    """One for each step. Where none was saved it is guessed, as opening a report must run no compiler."""
    if index.outlines:
        return [index.outlines[number] for number in index.outline_of_step]
    guessed = [guessed_outline(source) for source in index.plan.sources]
    return [guessed[step.source] for step in index.plan.steps]


def _read(archive: zipfile.ZipFile, name: str, record: type[T]) -> T:
    if archive.getinfo(name).file_size > _MAX_MEMBER_BYTES:
        raise ValueError(f"{name} is larger than {_MAX_MEMBER_BYTES >> 20} MiB")
    return msgspec.json.decode(archive.read(name), type=record)


def _listing_name(step: int, place: int) -> str:
    return f"listings/{step}-{place}.json"
