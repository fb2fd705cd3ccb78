"""Build a notebook's kernels again, without running its Python.

A magic is replayed from the cell as it now stands, so an edit since the last run shows as drift. What only
Python could say, such as a call of ``analyze`` or a variable on a magic's line, comes from the output's record.
So do profiles: no kernel is run.
"""

import contextlib
import dataclasses
import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from IPython.core.error import UsageError
from msgspec import structs

from kernelscope.api.gating import Gate
from kernelscope.api.report import Report
from kernelscope.compiling.pipeline import run_builds
from kernelscope.errors import CompileError, KernelscopeError, RequirementError, ToolchainError
from kernelscope.formats.saved.drift import differences
from kernelscope.formats.saved.notebooks import Magic, NotebookCell, read_cells
from kernelscope.formats.saved.record import FigureTable, NotebookRecord
from kernelscope.formats.saved.recorded_files import FileChange, file_changes
from kernelscope.formats.saved.recorded_profiles import with_profiles
from kernelscope.records.builds import Entry
from kernelscope.records.confinement import confined_to, confinement
from kernelscope.records.provenance import source_hash
from kernelscope.records.source import Source
from kernelscope.studies.gate.judging import Judgement
from kernelscope.studies.gate.selection import NEED_SANITIZER, Selection
from kernelscope.toolchain.runner import Runner
from kernelscope.ui.magics.state import NotebookState
from kernelscope.ui.options.request import Request
from kernelscope.version import __version__

Rebuild = Callable[[], tuple[Report, Request | None]]
"""Gives a fresh report, and what its cell asks for, if that can be known."""

MAX_SECONDS = 600
"""For one run of a compiler, whatever a cell asks for."""


@dataclass(frozen=True)
class CellVerdict:
    """What checking one result found."""

    cell: int
    passed: bool
    summary: str
    details: tuple[str, ...] = ()


def check_notebook(
    path: Path, requirements: Sequence[str] = (), *, fail_on: Sequence[str] = (), trust: bool = False
) -> Iterator[CellVerdict]:
    """A verdict for each result in the notebook, and for each magic that has lost its result or is refused.

    With ``trust``, its sources may read any file, and its cells set any time limit.
    """
    cells, state, defaults_are_known = read_cells(path), NotebookState(), True
    folder = path.resolve().parent
    for cell in cells:
        asked: list[tuple[Magic, Rebuild | None]] = []
        for magic in cell.magics:
            state.magic_line = magic.number
            try:
                with contextlib.chdir(folder):
                    if magic.name == "clheader":
                        state.add_header(magic.line, magic.body or "", {})
                    elif magic.name == "clkernel_defaults" and magic.line.strip():
                        defaults_are_known = not magic.needs_python
                        state.set_defaults(magic.line, {})
            except (UsageError, KernelscopeError) as error:
                if not (magic.needs_python or cell.error):
                    yield CellVerdict(cell.number, False, "is refused", tuple(str(error).splitlines()))
            if magic.name == "clkernel":
                is_known = defaults_are_known and not magic.needs_python
                asked.append((magic, functools.partial(_replay_magic, state, magic) if is_known else None))
        for record, rebuild in _pair(cell, asked, folder):
            with contextlib.chdir(folder), confined_to(None if trust else folder):
                verdict = _check(cell, record, rebuild, requirements, fail_on)
            yield verdict


def _pair(
    cell: NotebookCell, asked: Sequence[tuple[Magic, Rebuild | None]], folder: Path
) -> Iterator[tuple[NotebookRecord | None, Rebuild | None]]:
    if not cell.records:
        yield from ((None, rebuild) for _, rebuild in asked)
    elif len(asked) == len(cell.records):
        for record, (magic, rebuild) in zip(cell.records, asked, strict=True):
            yield record, rebuild or functools.partial(_replay_record, record, folder, magic.body)
    else:
        yield from ((record, functools.partial(_replay_record, record, folder, None)) for record in cell.records)


def _replay_magic(state: NotebookState, magic: Magic) -> tuple[Report, Request | None]:
    found = state.read_kernel(magic.line, magic.body, {})
    assert found, "a line that asks for help is never replayed"
    _, request, source = found
    if confinement() and (request.timeout or 0) > MAX_SECONDS:
        request = dataclasses.replace(request, timeout=MAX_SECONDS)
    return request.build(source), request


def _replay_record(record: NotebookRecord, folder: Path, body: str | None) -> tuple[Report, Request | None]:
    builds = record.plan.builds(folder)
    if body is not None and not builds[0].source.original:
        text = Source.from_text(body, "cell").text
        source = structs.replace(builds[0].source, text=text)
        builds = [structs.replace(build, source=source) for build in builds]
    parts = zip(record.plan.steps, builds, run_builds(builds, Runner()), strict=True)
    entries = [Entry(step.device, step.variant, build, result) for step, build, result in parts]
    return Report(entries, record.plan.restored_launch()), None


def _check(
    cell: NotebookCell,
    record: NotebookRecord | None,
    rebuild: Rebuild | None,
    required: Sequence[str],
    fail_on: Sequence[str],
) -> CellVerdict:
    unsaved = "has no saved result to compare with. Run the notebook and save it."
    if rebuild is None:
        return CellVerdict(cell.number, False, unsaved)
    files = file_changes(record.files, record.plan.sources, Path.cwd()) if record else []
    try:
        report, request = rebuild()
        profiles = record.profiles if record and (request is None or request.running.profile) else ()
        if profiles:
            folder = confinement()  # marks the entries as a stranger's, whose figures may contradict each other
            entries = [structs.replace(each, confined_to=folder and str(folder)) for each in report.entries]
            report = Report(with_profiles(entries, profiles), report.launch)
        if request:
            request.study(report)
        fresh = FigureTable.of(report)
    except ToolchainError:
        raise
    except (KernelscopeError, UsageError) as error:
        if isinstance(error, CompileError) and cell.error == "CompileError":
            return CellVerdict(cell.number, True, "does not build, as when it was saved")
        return CellVerdict(cell.number, False, "cannot be built again", (*map(str, files), *str(error).splitlines()))
    conditions = request.requirements if request else ()
    unmet = [line for condition in (*conditions, *required) for line in _unmet(report, condition)]
    own = (*request.gate.fail_on, *(f"-{code}" for code in NEED_SANITIZER)) if request else ()
    unmet += [*_offences(report, own), *_offences(report, fail_on)]
    if record is None:
        return CellVerdict(cell.number, False, unsaved, tuple(unmet))
    drifted, changed = differences(record.table, fresh)
    if request and request.running.sanitize and (codes := sorted(request.gate.selection.codes & NEED_SANITIZER)):
        if cell.error or drifted or any(line.startswith(("source", "options")) for line in changed):
            cause = "the cell was saved with an error" if cell.error else "the cell's result is out of date"
            unmet.append(f"--fail-on {','.join(codes)}: check runs no kernel, and {cause}. Run the cell again.")
        else:
            changed.append(f"--fail-on {','.join(codes)}: passed when the cell ran. check runs no kernel.")
    if drifted and not any(line.startswith("toolchain") for line in changed):
        changed.append(f"toolchain: unchanged ({'; '.join(report.stats.compiler.dropna().unique())})")
    if drifted and set(record.table.columns["status"]) == {"ok"} and not report.ok:
        changed += next(row.outcome.message or "" for row in report.rows if not row.ok).splitlines()
    if stale := len(profiles) - sum(bool(row.outcome.profile) for row in report.rows):
        changed.append(f"profile: {stale} of the {len(profiles)} saved are of other code. Run the cell again.")
    if record.kernelscope != __version__:
        changed.append(f"kernelscope: {record.kernelscope} -> {__version__}")
    same = f"every figure is the same in {record.table.rows} row{'s' * (record.table.rows != 1)}"
    same += f", a sample of the {len(report.rows)}" * record.table.is_sample
    summary = f"{len(drifted)} figure{'s' * (len(drifted) != 1)} drifted" if drifted else same
    # A header is always read afresh, and so is the file that a magic names. Other sources come from the record,
    # which lets a notebook travel without its files.
    outdated = [each for each in files if each.is_source and request is None and each.state == "differs"]
    differing = [each for each in files if each.state != "not read"]
    if not files and any(line.startswith("source") for line in changed) and _has_recorded_text(report, record):
        differing = [FileChange("an included file", "differs", is_source=False)]
    if differing:
        summary = _with_files(differing, summary if drifted else None, is_outdated=bool(outdated))
    details = (*map(str, files if len(files) > 1 or not differing else ()), *drifted, *changed, *unmet)
    return CellVerdict(cell.number, not (drifted or unmet or outdated), summary, details)


def _has_recorded_text(report: Report, record: NotebookRecord) -> bool:
    """If so, another digest comes of a file that is included."""
    built = {source_hash(entry.build.source) for entry in report.entries}
    return built == set(map(source_hash, record.plan.sources)) and any(each.result.includes for each in report.entries)


def _with_files(files: Sequence[FileChange], drift: str | None, *, is_outdated: bool) -> str:
    said = str(files[0]) if len(files) == 1 else f"{len(files)} files on disk are not as they were recorded"
    if is_outdated:
        return f"{said}{f', and {drift}' if drift else ''}. Run the cell again."
    return f"{said}, and {drift}" if drift else f"{said}, though no figure drifted"


def _offences(report: Report, fail_on: Sequence[str]) -> list[str]:
    selection = Selection.of(fail_on)
    gate = Gate(Judgement([(report, None)], selection))
    return [] if not selection.codes or gate.passed else repr(gate).splitlines()


def _unmet(report: Report, condition: str) -> list[str]:
    try:
        report.require(condition)
    except RequirementError as error:
        return str(error).splitlines()
    return []
