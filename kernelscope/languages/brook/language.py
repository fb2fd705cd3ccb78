"""Brook+, as a :class:`kernelscope.languages.language.Language`. Its translation is compiled as OpenCL C."""

import dataclasses

from msgspec import structs

from kernelscope.errors import ArgumentError
from kernelscope.ir.job import Job
from kernelscope.languages.brook.translation import translate
from kernelscope.languages.opencl import language as opencl
from kernelscope.languages.program import Program, TargetDescription
from kernelscope.records.builds import Build
from kernelscope.records.outline import Outline
from kernelscope.records.source import Source
from kernelscope.records.syntax import KernelSyntax

_NOTE = (
    "Translated from Brook+. Streams are OpenCL buffers here, so the figures include address arithmetic, which "
    "Brook+ got from the texture units, and math functions are the precise ones."
)


def prepare(source: Source) -> Source:
    """The source to compile in place of a Brook+ one, which it keeps as its ``original``."""
    if source.original:
        return source
    if source.before or source.after:
        raise ArgumentError("Brook+ files are separate programs. Analyse them one at a time.")
    return structs.replace(source, text=translate(source.text, source.name, source.first_line), original=source.text)


def compile_program(job: Job, build: Build, target: TargetDescription) -> Program:
    program = opencl.compile_program(job, build, target)
    return dataclasses.replace(program, notes=(*program.notes, _NOTE))


def outline(job: Job, build: Build, target: TargetDescription) -> Outline:
    return opencl.outline(job, build, target)


def syntax(job: Job, build: Build, target: TargetDescription, kernel: str) -> KernelSyntax:
    return opencl.syntax(job, build, target, kernel)
