"""OpenCL C, as a :class:`kernelscope.languages.language.Language`."""

from kernelscope.errors import BuildError
from kernelscope.ir.job import Job
from kernelscope.languages.opencl.clang import compile_source, outline_source, syntax_of_kernel
from kernelscope.languages.opencl.standards import standard_hint
from kernelscope.languages.program import Program, TargetDescription
from kernelscope.records.builds import Build
from kernelscope.records.outline import Outline
from kernelscope.records.source import Source
from kernelscope.records.syntax import KernelSyntax


def prepare(source: Source) -> Source:
    return source


def compile_program(job: Job, build: Build, target: TargetDescription) -> Program:
    try:
        return compile_source(job, build, target)
    except BuildError as error:
        if error.status not in ("error", "unsupported") or error.is_transient:
            raise
        raise BuildError(error.status, error.message + standard_hint(job, build, target)) from None


def outline(job: Job, build: Build, target: TargetDescription) -> Outline:
    return outline_source(job, build, target)


def syntax(job: Job, build: Build, target: TargetDescription, kernel: str) -> KernelSyntax:
    return syntax_of_kernel(job, build, target, kernel)
