"""The TeraScale target: clang with libclc, kernelscope's passes, then llc."""

import dataclasses
import re

from msgspec import structs

from kernelscope.errors import BuildError
from kernelscope.ir.facts import read_facts, tie
from kernelscope.ir.job import Job
from kernelscope.languages.c.scanning import code_only
from kernelscope.languages.opencl.clang import Program, compile_source
from kernelscope.records.builds import Build
from kernelscope.records.device import Device
from kernelscope.records.facts import Facts
from kernelscope.records.listing import UNKNOWN_OPCODE, Listing, Signature
from kernelscope.targets import Tools
from kernelscope.targets.reuse import once
from kernelscope.targets.terascale.abridged import may_be_left_out
from kernelscope.targets.terascale.assembly import parse_assembly
from kernelscope.targets.terascale.budget import budget_for, residency
from kernelscope.targets.terascale.chips import libclc_name, predates_evergreen, processor
from kernelscope.targets.terascale.codegen import Code, generate
from kernelscope.targets.terascale.figures import count_figures
from kernelscope.targets.terascale.libraries import TRIPLE, support_for, target_flags
from kernelscope.targets.terascale.lowering import Lowering, lower
from kernelscope.targets.terascale.opcodes import OPCODES
from kernelscope.targets.terascale.waits import has_end, write_waits
from kernelscope.toolchain.locate import Llvm, file_identity, find_libclc

_LLVM_NOTE = "TeraScale figures come from LLVM. AMD's Catalyst compiler gave other counts for the same source."
_DIRECTED_HALF_STORE = re.compile(r"\bvstorea?_half\d*_rt[pn]\b")
_HALF_NOTE = (
    "libclc's vstore_half_rtp and vstore_half_rtn store zero for a magnitude under 2**-25, "
    "where they should round away from zero. The simulator shows that fault too."
)
_SCRATCH_NOTE = (
    "LLVM has no scratch memory for TeraScale, so kernelscope adds it. Scratch accesses appear as global reads "
    "and writes, and their address arithmetic counts as ALU work."
)


def tools(llvm: Llvm, device: Device) -> Tools:
    libclc = find_libclc(llvm)
    identity = f"{llvm.identity} {file_identity(libclc.library(libclc_name(device)))}"
    return Tools(f"LLVM {llvm.version}, libclc {libclc.version}", identity)


def front_end(job: Job, build: Build) -> Program:
    device, cpu = build.device, processor(build.device)
    quick, whole = target_flags(job.llvm, device, build), target_flags(job.llvm, device)
    program = compile_source(job, build, TRIPLE, cpu, quick)
    if quick != whole and may_be_left_out(program.undefined):
        program = compile_source(job, build, TRIPLE, cpu, whole)
    notes = [_LLVM_NOTE]
    if "_half" in build.source.text and _DIRECTED_HALF_STORE.search(code_only(build.source.text)):
        notes.append(_HALF_NOTE)
    if predates_evergreen(device):
        notes.append(
            f"LLVM cannot compile kernels for the {device.name}, so this is Evergreen code ({cpu}), "
            "which has the same ALU. The limits and rates are the card's own."
        )
    return dataclasses.replace(program, notes=(*notes, *program.notes))


def back_end(job: Job, build: Build, program: Program, kernel: Signature) -> Listing:
    libraries = support_for(job, build.device, program.undefined | program.intrinsics)
    task = Lowering(program.bitcode, kernel.name, processor(build.device), libraries, build.options.optimises)
    bitcode = job.folder / "lowered.bc"
    notes = job.in_worker(lower, task, bitcode)
    return once(job, build, kernel, bitcode, notes, lambda: _listing(job, build, kernel, task, notes))


def _listing(job: Job, build: Build, kernel: Signature, task: Lowering, notes: tuple[str, ...]) -> Listing:
    device, budget = build.device, budget_for(build, kernel)
    code, facts = _generate(job, task, budget.gprs, notes)
    text = write_waits(code.assembly)
    assembly = parse_assembly(text, device.vliw_width)
    if device.lds_bytes and assembly.lds_bytes > device.lds_bytes:
        raise BuildError(
            "unsupported",
            f"{kernel.name} declares {assembly.lds_bytes} bytes of local memory, "
            f"and the {device.name} has {device.lds_bytes}.",
        )
    scratch_bytes = code.array_bytes + code.spill_bytes
    listing = Listing(
        signature=kernel,
        figures=structs.replace(count_figures(assembly, device, budget, scratch_bytes), array_bytes=code.array_bytes),
        code=assembly.code,
        opcodes={i.opcode: OPCODES.get(i.opcode, UNKNOWN_OPCODE) for i in assembly.code},
        residency=residency(device, assembly.gprs),
        assembly=text,
        stages={"LLVM IR": code.ir},
        notes=(*code.notes, *[_SCRATCH_NOTE] * bool(scratch_bytes)),
        facts=facts,
    )
    return tie(listing)


def _generate(job: Job, task: Lowering, budget: int, notes: tuple[str, ...]) -> tuple[Code, Facts | None]:
    """The code of a kernel that is lowered already. If llc fails, it is tried again with more rewritten."""
    bitcode = job.folder / "lowered.bc"
    facts = read_facts(job, bitcode, task.cpu, task.kernel)
    try:
        code = generate(job, bitcode, task.cpu, budget)
        if has_end(code.assembly):
            return dataclasses.replace(code, notes=(*notes, *code.notes)), facts
        raise BuildError("crashed", "llc left the kernel's control flow unfinished.")
    except BuildError as error:
        on_shape = "_subvector" in error.message or "concat_vectors" in error.message
        retry = dataclasses.replace(task, has_failed=True, hides_elements=task.has_failed and on_shape)
        if task.hides_elements or retry == task or error.status == "timeout":
            raise
    return _generate(job, retry, budget, job.in_worker(lower, retry, bitcode))
