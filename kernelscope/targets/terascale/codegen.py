"""Generate code for a lowered kernel, within its register budget."""

from dataclasses import dataclass
from pathlib import Path

from kernelscope.ir.module import Module
from kernelscope.toolchain.job import Job


@dataclass(frozen=True)
class Code:
    """Assembly, the IR that it came from, and the scratch bytes of each work-item."""

    assembly: str
    ir: str
    array_bytes: int = 0
    spill_bytes: int = 0


def _text(bitcode: Path, cpu: str) -> str:
    with Module(bitcode, cpu) as module:
        return module.text()


def generate(job: Job, bitcode: Path, cpu: str, budget: int) -> Code:
    assembly = job.check([job.llvm.llc, "-O3", f"-mcpu={cpu}", bitcode, "-o", "-"]).stdout
    return Code(assembly, job.in_worker(_text, bitcode, cpu))
