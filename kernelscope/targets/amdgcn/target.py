"""The target for GCN, CDNA and RDNA: clang with ROCm's device libraries, then llc and the assembler."""

import dataclasses

from msgspec import structs

from kernelscope.errors import BuildError
from kernelscope.ir.facts import RECORD_FLAGS, read_facts, tie
from kernelscope.ir.job import Job
from kernelscope.ir.symbols import symbol_for
from kernelscope.languages.opencl.clang import Program, compile_source
from kernelscope.records.builds import Build
from kernelscope.records.device import Device
from kernelscope.records.listing import Listing, Signature
from kernelscope.targets import Tools
from kernelscope.targets.amdgcn.assembly import parse_kernels, without_descriptors
from kernelscope.targets.amdgcn.budget import vgpr_budget
from kernelscope.targets.amdgcn.generic_pointers import rename_generic_builtins
from kernelscope.targets.amdgcn.libraries import find_device_libraries
from kernelscope.targets.amdgcn.lowering import Lowered, lower, set_limits
from kernelscope.targets.amdgcn.opcodes import describe
from kernelscope.targets.amdgcn.resources import residency, resources_of
from kernelscope.targets.group_size import DEFAULT_GROUP, GroupSize, group_size
from kernelscope.targets.optimisation import optimisation_level
from kernelscope.targets.reuse import once
from kernelscope.toolchain.locate import Llvm, file_identity

TRIPLE = "amdgcn-amd-amdhsa"
_STACK_NOTE = "This kernel's calls are indirect, so it needs more scratch memory than is shown."


def tools(llvm: Llvm, device: Device) -> Tools:
    libraries = find_device_libraries(llvm)
    identity = f"{llvm.identity} {file_identity(libraries.folder / 'opencl.bc')}"
    return Tools(f"LLVM {llvm.version}, rocm-device-libs {libraries.version}", identity)


def front_end(job: Job, build: Build) -> Program:
    build = _with_wavefront(build)
    cpu, libraries = build.device.llvm_cpu, find_device_libraries(job.llvm)
    if not libraries.supports(cpu):
        raise BuildError("unsupported", f"rocm-device-libs {libraries.version} has no builtins for {cpu}.")
    flags = [f"-mcpu={cpu}", f"--rocm-device-lib-path={libraries.folder}"]
    group = build.work_group_size
    if not group and (build.device.max_workgroup or DEFAULT_GROUP) < DEFAULT_GROUP:
        group = build.device.max_workgroup
    if group or build.options.max_registers:
        # The optimiser reads these limits too, so they are set before it runs.
        program = compile_source(job, build, TRIPLE, cpu, [*flags, "-Xclang", "-disable-llvm-passes"])
        job.in_worker(set_limits, program.bitcode, cpu, group, _vgpr_attribute(build))
        _optimise(job, build, program, flags)
    else:
        program = compile_source(job, build, TRIPLE, cpu, flags)
    has_gaps = any(name.startswith("_Z") for name in program.undefined)
    if has_gaps:
        job.in_worker(rename_generic_builtins, program.bitcode, cpu, libraries.folder / "opencl.bc")
    # The optimiser turns printf into calls to the libraries, after clang has linked them.
    if has_gaps or not program.undefined.isdisjoint(("printf", "__printf_alloc")):
        _optimise(job, build, program, flags)
    return program


def back_end(job: Job, build: Build, program: Program, kernel: Signature) -> Listing:
    bitcode = job.folder / "lowered.bc"
    lowered = job.in_worker(lower, program.bitcode, build.device.llvm_cpu, kernel.name, bitcode)
    return once(job, build, kernel, bitcode, lowered, lambda: _listing(job, build, kernel, lowered))


def _listing(job: Job, build: Build, kernel: Signature, lowered: Lowered) -> Listing:
    device, size, symbol = build.device, group_size(build, kernel), symbol_for(kernel.name)
    facts = read_facts(job, job.folder / "lowered.bc", device.llvm_cpu, symbol)
    assembly = _generate(job, build)
    compiled = parse_kernels(assembly)[symbol]
    figures, resources = compiled.figures, resources_of(device.llvm_cpu)
    if figures.work_group_size not in (None, size.items):
        size = GroupSize(figures.work_group_size or 0, "the kernel's amdgpu_flat_work_group_size allows")
    shares, caps = residency(device, figures, compiled.cu_mode), lowered.caps
    if caps.vgprs and resources.agprs == "shared":
        caps = dataclasses.replace(caps, vgprs=2 * caps.vgprs)
    budget, reason = vgpr_budget(shares, size, figures.wavefront or device.wavefront, caps)
    listing = Listing(
        signature=kernel,
        figures=structs.replace(
            figures,
            vgpr_budget=budget,
            budget_reason=reason,
            max_vgprs=shares.registers[0].total,
            max_sgprs=resources.max_sgprs,
        ),
        code=compiled.code,
        opcodes={opcode: describe(opcode).opcode for opcode in dict.fromkeys(i.opcode for i in compiled.code)},
        residency=shares,
        assembly=assembly,
        stages={"LLVM IR": lowered.ir},
        notes=(_STACK_NOTE,) if compiled.dynamic_stack else (),
        facts=facts,
    )
    return tie(listing)


def _with_wavefront(build: Build) -> Build:
    """Only RDNA has a choice of wavefront size. A card file can make 64 its default."""
    flags = build.options.flags
    if not resources_of(build.device.llvm_cpu).paired:
        flags = tuple(flag for flag in flags if not flag.endswith(("wavefrontsize64", "cumode")))
    elif build.device.wavefront == 64:
        flags = ("-mwavefrontsize64", *flags)
    return structs.replace(build, options=structs.replace(build.options, flags=flags))


def _vgpr_attribute(build: Build) -> int | None:
    """Where AGPRs share the file, LLVM doubles the attribute."""
    if (cap := build.options.max_registers) is None:
        return None
    return cap // 2 if resources_of(build.device.llvm_cpu).agprs == "shared" else cap


def _optimise(job: Job, build: Build, program: Program, flags: list[str]) -> None:
    """Link the libraries into the program's bitcode and optimise it, in place."""
    output = ("-Xclang", "-emit-llvm-uselists", "-c", "-emit-llvm", "-o", "optimised.bc")
    tuning = (f"-O{optimisation_level(build.options)}", "-w", *RECORD_FLAGS, *build.options.flags)
    job.check([job.llvm.clang, "--no-default-config", "-target", TRIPLE, *flags, *tuning, *output, program.bitcode])
    (job.folder / "optimised.bc").replace(program.bitcode)


def _generate(job: Job, build: Build) -> str:
    cpu = f"-mcpu={build.device.llvm_cpu}"
    level = optimisation_level(build.options).replace("s", "2").replace("z", "2")
    finished = job.run([job.llvm.llc, f"-O{level}", cpu, "-relocation-model=pic", "lowered.bc", "-o", "kernel.s"])
    if finished.returncode:
        raise _refusal(build.device, finished.stderr)
    assembly = (job.folder / "kernel.s").read_text(encoding="utf-8", errors="replace")
    # llc prints some instructions that the chip lacks, and inline assembly unchecked. The assembler does not.
    (job.folder / "code.s").write_text(without_descriptors(assembly), encoding="utf-8")
    wave64 = ["-mattr=+wavefrontsize64"] if ".amdhsa_wavefront_size32 0" in assembly else []
    command = [f"-triple={TRIPLE}", cpu, *wave64, "-filetype=obj", "code.s", "-o", "kernel.o"]
    finished = job.run([job.llvm.tool("llvm-mc"), *command])
    if finished.returncode:
        raise _refusal(build.device, finished.stderr)
    return assembly


def _refusal(device: Device, log: str) -> BuildError:
    complaint = "\n".join(log.replace("<unknown>:0:0: ", "").strip().splitlines()[:6])
    is_limit = any(words in log for words in ("exceeds limit", "not supported", "unsupported"))
    return BuildError("unsupported" if is_limit else "error", f"LLVM has no code for the {device.name}: {complaint}")
