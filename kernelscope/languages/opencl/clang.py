"""Run clang on a build's source, again and again if the source needs bending."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kernelscope.devices.capabilities import Feature, lacking
from kernelscope.errors import BuildError
from kernelscope.ir.facts import RECORD_FLAGS
from kernelscope.ir.job import Job
from kernelscope.ir.locations import MAIN_FILE
from kernelscope.languages.c.diagnostics import Diagnostic, parse_diagnostics
from kernelscope.languages.opencl.dialect import added_extensions, device_flags
from kernelscope.languages.opencl.emulation import pretence_flags, start_pretending
from kernelscope.languages.opencl.fixits import apply_remedies
from kernelscope.languages.opencl.inspection import Needs, inspect
from kernelscope.languages.opencl.refusals import macro_hint, no_kernel, refusals_of, users_undefined
from kernelscope.languages.opencl.translation_unit import OWN_HEADERS, Draft
from kernelscope.records.builds import Build, Outcome
from kernelscope.records.listing import Signature

_MAX_LOG, _MAX_DIAGNOSTICS, _MAX_ROUNDS = 20_000, 20, 24
_BITCODE, _RULE = "program.bc", "program.d"
_FLAGS = (
    *("--no-default-config", "-x", "cl", "-c", "-emit-llvm", "-cl-kernel-arg-info", "-nostdlibinc"),
    *("-gline-tables-only", "-fdebug-compilation-dir=."),
    *("-fno-crash-diagnostics", "-fno-color-diagnostics", "-ferror-limit=500", "-fdiagnostics-print-source-range-info"),
    # The order of a value's uses steers code generation, so without it counts drift from bare clang's.
    *("-Xclang", "-emit-llvm-uselists"),
    "-Wuninitialized",  # the optimiser silently drops whatever is added to an uninitialised variable
    *RECORD_FLAGS,
)
# Clang refuses these unless it is told that the device has them, so there is no need to look for them.
_REFUSED_BY_CLANG = {Feature.DOUBLES, Feature.HALVES, Feature.WIDE_ATOMICS, Feature.MEDIA_OPS}
_INLINE_NOTE = "A plain `inline` function is given a body of its own, as vendors' compilers did and C99 does not."


@dataclass(frozen=True)
class Program:
    """A source that clang has accepted."""

    bitcode: Path
    kernels: tuple[Signature, ...]
    log: str
    includes: tuple[str, ...]
    notes: tuple[str, ...] = ()
    refusals: Mapping[str, Outcome] = field(default_factory=dict)
    """Why a kernel cannot be built for this device, by its name."""
    undefined: frozenset[str] = frozenset()
    """The functions that are called and not defined, under the names that LLVM knows them by."""
    intrinsics: frozenset[str] = frozenset()


def link_builtins(*libraries: Path) -> list[str]:
    """The flags that link bitcode libraries, in order, each for what is still undefined."""
    return [word for path in libraries for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(path))]


def compile_source(job: Job, build: Build, triple: str, cpu: str, flags: Sequence[str]) -> Program:
    """Optimised bitcode with line tables. ``flags`` are the target's own, and name its processor."""
    draft, target = Draft(job.folder, build), ["-target", triple, *flags]
    bitcode, sought = job.folder / _BITCODE, lacking(build.device) - _REFUSED_BY_CLANG
    log = _compile(job, draft, target)
    kernels = job.in_worker(inspect, bitcode, cpu, sought)
    if missing := {name for needs in kernels for name in users_undefined(needs)}:
        draft.add_flags("-fgnu89-inline")
        log = _compile(job, draft, target)
        kernels = job.in_worker(inspect, bitcode, cpu, sought)
        if missing.difference(*(needs.undefined for needs in kernels)):
            draft.note(_INLINE_NOTE)
    if not kernels:
        raise no_kernel(build, draft.texts[MAIN_FILE])
    includes = _includes(job)
    if draft.pretends:
        _add_pretended_features(job, draft, target, cpu, kernels)
    signatures = tuple(needs.signature for needs in kernels)
    undefined = frozenset(name for needs in kernels for name in needs.undefined)
    refusals = refusals_of(build.device, kernels)
    return Program(bitcode, signatures, log, includes, draft.notes(), refusals, undefined, kernels[0].intrinsics)


def _compile(job: Job, draft: Draft, target: Sequence[str]) -> str:
    """Write the bitcode and return the warnings. A source that needs no bending takes one run."""
    for _ in range(_MAX_ROUNDS):
        finished = job.run([*_command(job, draft, target), "-o", _BITCODE, "-MMD", "-MF", _RULE])
        diagnostics = parse_diagnostics(finished.stderr)
        errors = [diagnostic for diagnostic in diagnostics if diagnostic.is_error]
        if draft.adopt([*_includes(job), *_files_named(errors)]):
            continue
        if not finished.returncode:
            return _log(draft, diagnostics)
        if not (start_pretending(draft, errors) or apply_remedies(draft, errors)):
            break
    message = (_log(draft, diagnostics) or finished.stderr[:_MAX_LOG]) + macro_hint(errors)
    raise BuildError("error", "\n".join([message, *(f"Note: {note}" for note in draft.notes())]))


def _command(job: Job, draft: Draft, target: Sequence[str]) -> list[str | Path]:
    options, device = draft.build.options, draft.build.device
    level = "-O3" if options.optimises else "-O0"  # to clang, any level outranks -cl-opt-disable
    dialect = [*device_flags(device), *(pretence_flags(job.folder, draft) if draft.pretends else ())]
    own = [*_FLAGS, level, *target, *dialect, *draft.flags, *draft.file_flags()]
    return [job.llvm.clang, *own, *options.macros, *options.flags, MAIN_FILE]


def _add_pretended_features(job: Job, draft: Draft, target: Sequence[str], cpu: str, kernels: list[Needs]) -> None:
    """Look at the code as it was written: the optimiser may turn a kernel's doubles into floats."""
    unlinked = [word for word in target if word.startswith("-m") and word != "-mlink-builtin-bitcode"]
    command = _command(job, draft, [*target[:2], *unlinked, "-nogpulib"])
    job.check([*command, "-Xclang", "-disable-llvm-passes", "-w", "-o", "written.bc"])
    sought = lacking(draft.build.device) & _REFUSED_BY_CLANG
    for needs, written in zip(kernels, job.in_worker(inspect, job.folder / "written.bc", cpu, sought), strict=True):
        needs.features |= written.features


def _log(draft: Draft, diagnostics: Sequence[Diagnostic]) -> str:
    provided = [f"OpenCL extension '{name}'" for name in added_extensions(draft.build.device)]
    shown = [each for each in diagnostics if not any(words in each.message for words in provided)]
    if len(shown) > _MAX_DIAGNOSTICS:
        shown.sort(key=lambda each: not each.is_error)
    lines = [line for each in shown[:_MAX_DIAGNOSTICS] for line in each.lines]
    log = draft.as_users_name_it("\n".join(lines)).strip()
    return log if len(log) <= _MAX_LOG and len(shown) <= _MAX_DIAGNOSTICS else f"{log[:_MAX_LOG]}\n(cut short)"


def _files_named(errors: Sequence[Diagnostic]) -> list[str]:
    marked = (re.search("byte order mark detected in '(.+)', but", error.message) for error in errors)
    return [found[1] for found in marked if found] + [place.file for error in errors for place in error.places]


def _includes(job: Job) -> tuple[str, ...]:
    """The user's headers in the Makefile rule that clang wrote, after its target and the main file."""
    rule = job.folder / _RULE
    text = rule.read_text(encoding="utf-8", errors="replace") if rule.is_file() else ""
    words = re.findall(r"(?:\\[ #]|\S)+", text.replace("\\\n", " "))
    paths = (Path(re.sub(r"\\([ #])", r"\1", word).replace("$$", "$")) for word in words[2:])
    return tuple(str(path) for path in paths if path.is_absolute() and path.parent != OWN_HEADERS)
