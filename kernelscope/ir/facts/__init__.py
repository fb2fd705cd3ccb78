"""Read the facts of a kernel from its IR, and tie them to its ISA.

A target calls :func:`read_facts` on the bitcode that it is about to compile. That marks each block in the
debug locations, which LLVM carries through to single instructions. :func:`tie` takes the marks out again.
"""

from collections.abc import Sequence
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.ir.facts.block_ids import tie
from kernelscope.ir.facts.call_sites import RECORD_FILE, RECORD_FLAGS
from kernelscope.ir.facts.extraction import survey
from kernelscope.ir.job import Job
from kernelscope.records.facts import Call, Facts

__all__ = ["RECORD_FLAGS", "read_facts", "tie"]


def read_facts(job: Job, bitcode: Path, cpu: str, kernel: str, calls: Sequence[Call] = ()) -> Facts | None:
    """Mark the blocks of ``bitcode`` in place. None if LLVM's analyses fail, which need not fail the build.

    ``calls`` are those that the target has inlined itself.
    """
    try:
        return job.in_worker(survey, bitcode, cpu, kernel, job.folder / RECORD_FILE, calls)
    except BuildError:
        return None
