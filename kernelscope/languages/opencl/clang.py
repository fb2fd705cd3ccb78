"""Run clang on a build's source, again and again while there are fix-its for its errors."""

import os
import re
from collections.abc import Callable, Sequence
from pathlib import Path

from kernelscope.devices.capabilities import FROM_OPENCL_2, Feature
from kernelscope.errors import BuildError
from kernelscope.ir.facts.call_sites import RECORD_FLAGS
from kernelscope.ir.facts.copies import DUPLICATION_FLAGS
from kernelscope.ir.facts.variables import NAME_FLAGS
from kernelscope.ir.job import Job
from kernelscope.ir.locations import MAIN_FILE
from kernelscope.languages.c.diagnostics import Diagnostic, parse_diagnostics
from kernelscope.languages.c.edits import EditHistory
from kernelscope.languages.c.syntax_tree import read_outline, read_syntax
from kernelscope.languages.c.text import SourceText, text_of_source
from kernelscope.languages.opencl.dialect import device_flags
from kernelscope.languages.opencl.emulation import emulation_flags, start_emulating
from kernelscope.languages.opencl.fixits import apply_fixits
from kernelscope.languages.opencl.inspection import Needs, inspect
from kernelscope.languages.opencl.refusals import macro_hint, no_kernel, refusals_of, users_undefined
from kernelscope.languages.opencl.translation_unit import OWN_HEADERS, PRELUDE, TranslationUnit
from kernelscope.languages.program import Program, TargetDescription
from kernelscope.records.builds import Build
from kernelscope.records.confinement import check_readable, confinement
from kernelscope.records.outline import Outline
from kernelscope.records.syntax import KernelSyntax
from kernelscope.toolchain.runner import Finished

_MAX_LOG, _MAX_DIAGNOSTICS, _MAX_ROUNDS = 20_000, 20, 24
_BITCODE, _RULE = "program.bc", "program.d"
_FLAGS = (
    *("--no-default-config", "-x", "cl", "-c", "-emit-llvm", "-cl-kernel-arg-info", "-nostdlibinc"),
    *("-gline-tables-only", "-fdebug-compilation-dir=."),
    *("-fno-crash-diagnostics", "-fno-color-diagnostics", "-ferror-limit=500", "-fdiagnostics-print-source-range-info"),
    # The order of a value's uses steers code generation, so without it counts drift from bare clang's.
    *("-Xclang", "-emit-llvm-uselists"),
    "-Wuninitialized",  # the optimiser silently drops whatever is added to an uninitialised variable
    *(*RECORD_FLAGS, *DUPLICATION_FLAGS, *NAME_FLAGS),
)
# Clang refuses these unless it is told that the device has them, so there is no need to look for them.
_REFUSED_BY_CLANG = {Feature.DOUBLES, Feature.HALVES, Feature.WIDE_ATOMICS, Feature.MEDIA_OPS}
_REFUSED_BY_CLANG |= {Feature.HALF_BUILTINS, Feature.READ_WRITE_IMAGES}
_GROUP_FEATURES = FROM_OPENCL_2 | {Feature.SUB_GROUP_EXTENSIONS}
_INLINE_NOTE = "A plain `inline` function is given a body of its own, as vendors' compilers did and C99 does not."


def compile_source(job: Job, build: Build, target: TargetDescription) -> Program:
    """Bitcode with line tables, which is optimised unless the target's flags say otherwise."""
    unit, capabilities = TranslationUnit(job.folder, build, target), target.capabilities
    bitcode, sought = job.folder / _BITCODE, capabilities.lacking - _REFUSED_BY_CLANG - _GROUP_FEATURES
    log = _compile(job, unit)
    kernels = job.in_worker(inspect, bitcode, target.cpu, sought)
    if missing := {name for needs in kernels for name in users_undefined(needs)}:
        unit.add_flags("-fgnu89-inline")
        log = _compile(job, unit)
        kernels = job.in_worker(inspect, bitcode, target.cpu, sought)
        if missing.difference(*(needs.undefined for needs in kernels)):
            unit.note(_INLINE_NOTE)
    if not kernels:
        raise no_kernel(build, capabilities, unit.texts[MAIN_FILE])
    includes = _includes(job)
    if unit.emulated is not None:
        _add_emulated_features(job, unit, kernels)
    return Program(
        bitcode,
        job.folder / MAIN_FILE,
        tuple(needs.signature for needs in kernels),
        log,
        includes,
        unit.notes(),
        refusals_of(capabilities, kernels),
        frozenset(name for needs in kernels for name in needs.undefined),
        kernels[0].intrinsics,
    )


def outline_source(job: Job, build: Build, target: TargetDescription) -> Outline:
    """What clang's syntax tree says of the main file, as this build compiles it."""
    return job.in_worker(read_outline, *_parsed(job, build, target))


def syntax_of_kernel(job: Job, build: Build, target: TargetDescription, kernel: str) -> KernelSyntax:
    return job.in_worker(read_syntax, *_parsed(job, build, target), kernel)


def _parsed(job: Job, build: Build, target: TargetDescription) -> tuple[Path, bytes, SourceText, EditHistory]:
    unit, dump = TranslationUnit(job.folder, build, target), job.folder / "syntax.json"

    def parse(command: list[str | Path]) -> Finished:
        with dump.open("wb") as output:
            return job.runner.run([*command, "-fsyntax-only", "-Xclang", "-ast-dump=json"], job.folder, output=output)

    _with_fixits(job, unit, parse)
    text = SourceText(text_of_source(build.source).text, build.source.first_line)  # without tokens, to be sent
    return dump, unit.texts[MAIN_FILE].encode(), text, unit.history


def _compile(job: Job, unit: TranslationUnit) -> str:
    """Write the bitcode, and return the warnings."""
    return _with_fixits(job, unit, lambda command: job.run([*command, "-o", _BITCODE]))


def _with_fixits(job: Job, unit: TranslationUnit, run: Callable[[list[str | Path]], Finished]) -> str:
    """Run clang until it succeeds, and return the warnings. A source that needs no fix-it takes one run."""
    for _ in range(_MAX_ROUNDS):
        command = _command(job, unit, unit.target.flags)
        finished = run([*command, "-MD", "-MF", _RULE])  # a header can pass for the system's, and -MMD leaves those out
        if not finished.returncode and not (job.folder / _RULE).exists():
            finished = run(command)  # while it writes a rule, clang 22 embeds a missing file as an empty one
        if confinement():
            finished = _vetted(job, finished)
        diagnostics = parse_diagnostics(finished.stderr)
        errors = [diagnostic for diagnostic in diagnostics if diagnostic.is_error]
        if unit.adopt([*_includes(job), *_files_named(errors)]):
            continue
        if not finished.returncode:
            return _log(unit, diagnostics)
        if not (start_emulating(unit, errors) or apply_fixits(unit, errors)):
            break
    message = (_log(unit, diagnostics) or finished.stderr[:_MAX_LOG]) + macro_hint(errors)
    raise BuildError("error", "\n".join([message, *(f"Note: {note}" for note in unit.notes())]))


def _vetted(job: Job, finished: Finished) -> Finished:
    """Raises ArgumentError if clang has read what it may not.

    When it misses a file it does not say which others it read, so then nothing else that it printed can be shown.
    """
    diagnostics = parse_diagnostics(finished.stderr)
    named = {job.folder / location.file for each in diagnostics for location in each.locations}
    for path in (*(job.folder / path for path in _files_read(job)), *filter(os.path.exists, named)):
        if not path.resolve().is_relative_to(job.folder.resolve()):
            check_readable(path)
    if (job.folder / _RULE).exists():
        return finished
    kept = [each for each in diagnostics if each.message.endswith("' file not found") or not each.locations]
    return Finished(1, "", "\n".join(line for each in kept[:1] for line in each.lines))


def _command(job: Job, unit: TranslationUnit, machine: Sequence[str]) -> list[str | Path]:
    target, options = unit.target, unit.target.options
    level = "-O3" if options.optimises else "-O0"  # to clang, any level outranks -cl-opt-disable
    dialect = [*device_flags(target), *emulation_flags(job.folder, unit)]
    own = [*_FLAGS, level, "-target", target.triple, *machine, *dialect, *unit.flags, *unit.file_flags()]
    return [job.llvm.clang, *own, *options.macros, *options.flags, MAIN_FILE]


def _add_emulated_features(job: Job, unit: TranslationUnit, kernels: list[Needs]) -> None:
    """Look at the code as it was written: the optimiser may turn a kernel's doubles into floats."""
    target, written = unit.target, job.folder / "written.bc"
    unlinked = [word for word in target.flags if word.startswith("-m") and word != "-mlink-builtin-bitcode"]
    job.check([*_command(job, unit, [*unlinked, "-nogpulib"]), "-Xclang", "-disable-llvm-passes", "-w", "-o", written])
    sought = (unit.emulated or frozenset()) & (_REFUSED_BY_CLANG | _GROUP_FEATURES)
    for needs, as_written in zip(kernels, job.in_worker(inspect, written, target.cpu, sought), strict=True):
        needs.features |= as_written.features


def _log(unit: TranslationUnit, diagnostics: Sequence[Diagnostic]) -> str:
    provided = [f"OpenCL extension '{name}'" for name in unit.target.dialect.extensions]
    shown = [each for each in diagnostics if not any(words in each.message for words in provided)]
    if len(shown) > _MAX_DIAGNOSTICS:
        shown.sort(key=lambda each: not each.is_error)
    lines = [line for each in shown[:_MAX_DIAGNOSTICS] for line in each.lines_without_notes_in(PRELUDE)]
    log = unit.as_users_name_it("\n".join(lines)).strip()
    return log if len(log) <= _MAX_LOG and len(shown) <= _MAX_DIAGNOSTICS else f"{log[:_MAX_LOG]}\n(cut short)"


def _files_named(errors: Sequence[Diagnostic]) -> list[str]:
    marked = (re.search("byte order mark detected in '(.+)', but", error.message) for error in errors)
    return [found[1] for found in marked if found] + [location.file for error in errors for location in error.locations]


def _includes(job: Job) -> tuple[str, ...]:
    return tuple(str(path) for path in _files_read(job) if _is_users(path, job))


def _files_read(job: Job) -> list[Path]:
    """Those in the Makefile rule that clang wrote, after its target and the main file."""
    rule = job.folder / _RULE
    text = rule.read_text(encoding="utf-8", errors="replace") if rule.is_file() else ""
    words = re.findall(r"(?:\\[ #]|\S)+", text.replace("\\\n", " "))
    return [Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words[2:]]


def _is_users(path: Path, job: Job) -> bool:
    is_own = path.parent == OWN_HEADERS or path.is_relative_to(job.folder) or path.match("clang/*/include/*")
    return path.is_absolute() and not is_own
