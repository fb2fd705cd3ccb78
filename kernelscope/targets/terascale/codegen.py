"""Generate code for a lowered kernel, within its register budget.

The steps go from the least intrusive to the most, and stop at the first whose code fits: LLVM alone, then
private arrays in scratch, then scalars in any channel, then ever more spills.
"""

from dataclasses import dataclass
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.targets.terascale.assembly import declared_gprs
from kernelscope.targets.terascale.scratch.channels import free_channels
from kernelscope.targets.terascale.scratch.mir import parse_function
from kernelscope.targets.terascale.scratch.prepare import Kernel, inspect, prepare_scratch
from kernelscope.targets.terascale.scratch.pressure import gprs_needed
from kernelscope.targets.terascale.scratch.spiller import spill
from kernelscope.toolchain.job import Job

MAX_ARRAY_BYTES = 1 << 20
# Out of registers, llc crashes or hangs. A kernel larger than this has its pressure measured first.
_SMALL_KERNEL = 1000
_SMALL_KERNEL_SECONDS = 20
_SPILLER_GPRS = 1  # for the frame's address
_LEAST_LIMIT = 3
_ALLOCATOR = "Greedy Register Allocator"


@dataclass(frozen=True)
class Code:
    """Assembly, the IR that it came from, and the scratch bytes of each work-item."""

    assembly: str
    ir: str
    array_bytes: int = 0
    spill_bytes: int = 0
    notes: tuple[str, ...] = ()


def generate(job: Job, bitcode: Path, cpu: str, budget: int) -> Code:
    llc = _Llc(job, cpu)
    kernel = job.in_worker(inspect, bitcode, cpu)
    if kernel.array_bytes > MAX_ARRAY_BYTES:
        raise BuildError(
            "unsupported",
            f"The kernel's private arrays take {kernel.array_bytes:,} bytes for each work-item, and the limit "
            f"is {MAX_ARRAY_BYTES:,}. Keep the data in a global buffer.",
        )
    if kernel.array_bytes <= 4 * budget and (assembly := _as_it_is(llc, kernel, budget)):
        note = f"LLVM keeps {kernel.array_bytes} bytes of private arrays in registers or local memory, not in scratch."
        return Code(assembly, kernel.text, notes=(note,) if kernel.array_bytes else ())
    kernel = job.in_worker(prepare_scratch, bitcode, cpu, job.folder / "scratch.bc")
    assembly, spill_bytes = _with_scratch(llc, kernel, budget)
    return Code(assembly, kernel.text, kernel.array_bytes, spill_bytes)


@dataclass(frozen=True)
class _Llc:
    job: Job
    cpu: str

    def run(self, source: Path, *flags: str, seconds: float | None = None) -> str:
        return self.job.check(
            [self.job.llvm.llc, "-O3", f"-mcpu={self.cpu}", *flags, source, "-o", "-"], seconds
        ).stdout

    def schedule(self, kernel: Kernel) -> str:
        """Machine IR, ready for register allocation."""
        return self.run(kernel.bitcode, "-stop-before=greedy")

    def allocate(self, machine_ir: str, *flags: str) -> str:
        path = self.job.folder / "kernel.mir"
        path.write_text(machine_ir, encoding="utf-8", newline="\n")
        return self.run(path, "-start-before=greedy", *flags)


def _as_it_is(llc: _Llc, kernel: Kernel, budget: int) -> str | None:
    """What LLVM alone makes of the kernel, if that works and fits."""
    try:
        if kernel.size <= _SMALL_KERNEL:
            assembly = llc.run(kernel.bitcode, seconds=_SMALL_KERNEL_SECONDS)
        elif llc.job.in_worker(_gprs_needed, machine_ir := llc.schedule(kernel)) <= budget:
            assembly = llc.allocate(machine_ir)
        else:
            return None
    except BuildError as error:
        if error.status == "timeout" and kernel.size > _SMALL_KERNEL:
            raise
        return None
    return assembly if declared_gprs(assembly) <= budget else None


def _with_scratch(llc: _Llc, kernel: Kernel, budget: int) -> tuple[str, int]:
    """The assembly, and the bytes that it spills to."""
    machine_ir = llc.schedule(kernel)
    limit: int | None = None  # at first, no spills
    while limit is None or limit >= _LEAST_LIMIT:
        code, spill_bytes, excess = llc.job.in_worker(_rewrite, machine_ir, limit, budget, llc.cpu == "cayman")
        if excess <= 0:
            try:
                # Without the flag, an instruction with no location takes that of the scratch access before it.
                assembly = llc.allocate(code, "-use-unknown-locations=Enable")
                excess = declared_gprs(assembly) - budget
            except BuildError as error:
                if _ALLOCATOR not in error.message:
                    raise
                excess = budget // 8
            if excess <= 0:
                return assembly, spill_bytes
        # The allocator cannot always pack values as tightly as they are counted, so aim lower by its miss.
        if limit is None:
            limit = budget - _SPILLER_GPRS
        else:
            limit = max(limit - excess, _LEAST_LIMIT) if limit > _LEAST_LIMIT else 0
    raise BuildError("unsupported", f"The kernel does not fit in {budget} GPRs, even with all its values spilled.")


# These two are jobs for a worker, where they can be stopped, and do not hold up the other builds' threads.
def _gprs_needed(machine_ir: str) -> int:
    return gprs_needed(parse_function(machine_ir))


def _rewrite(machine_ir: str, limit: int | None, budget: int, is_cayman: bool) -> tuple[str, int, int]:
    """Machine IR spilled down to ``limit``, its scratch bytes, and the GPRs by which it is sure to miss the budget."""
    function = parse_function(machine_ir)
    if limit is not None or gprs_needed(function) > budget:
        free_channels(function)
    spill_bytes = 0 if limit is None else spill(function, limit, is_cayman)
    return function.render(), spill_bytes, gprs_needed(function) - budget
