"""Generate a lowered kernel's assembly, and see that the chip has every instruction in it."""

from functools import partial
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.ir.assembly import assembly_of, check_assembly
from kernelscope.ir.job import Job
from kernelscope.records.builds import Build
from kernelscope.targets.amdgcn.assembly import without_descriptors
from kernelscope.targets.kernels import without_llc
from kernelscope.targets.optimisation import optimisation_level

TRIPLE = "amdgcn-amd-amdhsa"


def generate_assembly(job: Job, build: Build, bitcode: Path) -> str:
    cpu, level = build.device.llvm_cpu, int(optimisation_level(build.options).replace("s", "2").replace("z", "2"))
    if assembly := without_llc(job, level, bitcode, partial(_checked_assembly, cpu=cpu)):
        return assembly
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


def _run(job: Job, build: Build, program: Path, *arguments: str) -> None:
    finished = job.run([program, f"-mcpu={build.device.llvm_cpu}", *arguments])
    if finished.returncode:
        complaint = "\n".join(finished.stderr.replace("<unknown>:0:0: ", "").strip().splitlines()[:6])
        is_limit = any(words in finished.stderr for words in ("exceeds limit", "not supported", "unsupported"))
        message = f"LLVM has no code for the {build.device.name}: {complaint}"
        raise BuildError("unsupported" if is_limit else "error", message)
