"""Run clang on a build's source."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kernelscope.builds import Build
from kernelscope.errors import BuildError
from kernelscope.frontend.locations import MAIN_FILE
from kernelscope.ir.kernels import read_signatures
from kernelscope.listing import Signature
from kernelscope.toolchain.job import Job

_MAX_LOG = 20_000


@dataclass(frozen=True)
class Program:
    """A source that clang has accepted."""

    bitcode: Path
    kernels: tuple[Signature, ...]
    log: str
    includes: tuple[str, ...]
    notes: tuple[str, ...] = ()
    refusals: Mapping[str, BuildError] = field(default_factory=dict)
    """Why a kernel cannot be built for this device, by its name."""
    undefined: frozenset[str] = frozenset()
    """The functions that are called and not defined, under the names that LLVM knows them by."""


def link_builtins(*libraries: Path) -> list[str]:
    """The flags that link bitcode libraries, in order, each for what is still undefined."""
    return [word for path in libraries for word in ("-Xclang", "-mlink-builtin-bitcode", "-Xclang", str(path))]


def compile_source(job: Job, build: Build, triple: str, cpu: str, flags: Sequence[str]) -> Program:
    """Optimised bitcode with line tables. ``flags`` are the target's own, and name its processor."""
    source, options = build.source, build.options
    text = "\n" * (source.first_line - 1) + source.text
    (job.folder / MAIN_FILE).write_text(text, encoding="utf-8", newline="\n")
    folders = (source.directory, *options.include_dirs)
    command: list[str | Path] = [
        job.llvm.clang,
        *(
            "--no-default-config",
            "-x",
            "cl",
            "-target",
            triple,
            "-O3",
            "-c",
            "-emit-llvm",
            "-o",
            "program.bc",
        ),
        *("-gline-tables-only", "-fdebug-compilation-dir=.", "-cl-kernel-arg-info", "-fno-crash-diagnostics"),
        # The order of a value's uses steers code generation, so without it counts drift from bare clang's.
        *("-Xclang", "-emit-llvm-uselists", "-fno-color-diagnostics", "-MMD", "-MF", "program.d"),
        *(f"-ffile-prefix-map={folder}=." for folder in folders if "=" not in folder),
        *flags,
        *(f"-I{folder}" for folder in folders),
        *options.macros,
        *options.flags,
        MAIN_FILE,
    ]
    finished = job.run(command)
    log = _tidy(finished.stderr, build)
    if finished.returncode:
        raise BuildError("error", log)
    bitcode = job.folder / "program.bc"
    kernels = job.in_worker(read_signatures, bitcode, cpu)
    if not kernels:
        raise BuildError("error", f"{source.name} has no kernel. One starts as in `kernel void f(global int *x)`.")
    return Program(bitcode, tuple(kernels), log, _includes(job.folder / "program.d"))


def _tidy(log: str, build: Build) -> str:
    log = log.replace(MAIN_FILE, build.source.name).replace(f"{Path(build.source.directory, '_')}"[:-1], "")
    return log.strip() if len(log) <= _MAX_LOG else f"{log[:_MAX_LOG]}\n(cut short)"


def _includes(rule: Path) -> tuple[str, ...]:
    """The headers in a Makefile rule, which come after its target and the main file."""
    words = re.findall(r"(?:\\[ #]|\S)+", rule.read_text(encoding="utf-8", errors="replace").replace("\\\n", " "))
    paths = (re.sub(r"\\([ #])", r"\1", word).replace("$$", "$") for word in words[2:])
    return tuple(path for path in paths if Path(path).is_absolute())
