"""Generate a lowered kernel's assembly, and see that the chip has every instruction in it."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.ir.assembly import assembly_of, check_assembly
from kernelscope.ir.job import Job
from kernelscope.records.builds import Build
from kernelscope.targets.amdgcn.assembly import without_descriptors
from kernelscope.targets.optimisation import optimisation_level

TRIPLE = "amdgcn-amd-amdhsa"
_SMALL_KERNEL = 40_000  # bytes of bitcode; beyond them, the start-up of llc no longer matters


def generate_assembly(job: Job, build: Build, bitcode: Path) -> str:
    """A worker tries first, which saves two start-ups. The programs say better why something is refused."""
    cpu, level = build.device.llvm_cpu, int(optimisation_level(build.options).replace("s", "2").replace("z", "2"))
    if level == 3 and bitcode.stat().st_size <= _SMALL_KERNEL:
        with _unless_it_fails():
            return job.in_worker(_checked_assembly, bitcode, cpu)
    _run(job, build, job.llvm.llc, f"-O{level}", "-relocation-model=pic", bitcode.name, "-o", "kernel.s")
    assembly = (job.folder / "kernel.s").read_text(encoding="utf-8", errors="replace")
    (job.folder / "code.s").write_text(without_descriptors(assembly), encoding="utf-8")
    flags = [f"-triple={TRIPLE}", f"-mattr={_features(assembly)}", "-filetype=obj"]
    _run(job, build, job.llvm.tool("llvm-mc"), *flags, "code.s", "-o", "kernel.o")
    return assembly


def _checked_assembly(bitcode: Path, cpu: str) -> str:
    """LLVM prints some instructions that the chip lacks, and inline assembly unchecked. Its assembler does not."""
    assembly = assembly_of(bitcode, cpu, is_pic=True)
    check_assembly(without_descriptors(assembly), TRIPLE, cpu, _features(assembly))
    return assembly


def _features(assembly: str) -> str:
    return "+wavefrontsize64" if ".amdhsa_wavefront_size32 0" in assembly else ""


@contextlib.contextmanager
def _unless_it_fails() -> Iterator[None]:
    try:
        yield
    except BuildError as error:
        if error.status == "timeout":
            raise


def _run(job: Job, build: Build, program: Path, *arguments: str) -> None:
    finished = job.run([program, f"-mcpu={build.device.llvm_cpu}", *arguments])
    if finished.returncode:
        complaint = "\n".join(finished.stderr.replace("<unknown>:0:0: ", "").strip().splitlines()[:6])
        is_limit = any(words in finished.stderr for words in ("exceeds limit", "not supported", "unsupported"))
        message = f"LLVM has no code for the {build.device.name}: {complaint}"
        raise BuildError("unsupported" if is_limit else "error", message)
