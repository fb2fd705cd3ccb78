"""The NVIDIA target: clang with the builtins mapped as the driver maps them, llc to PTX, then ptxas."""

import dataclasses
from pathlib import Path

from msgspec import structs

from kernelscope.errors import ArgumentError
from kernelscope.ir.facts import read_facts, tie
from kernelscope.ir.job import Job
from kernelscope.ir.symbols import symbol_for
from kernelscope.languages.opencl.clang import Program, compile_source, link_builtins
from kernelscope.records.builds import Build
from kernelscope.records.device import Device
from kernelscope.records.listing import Listing, Signature
from kernelscope.records.options import Options
from kernelscope.targets import Tools
from kernelscope.targets.nvidia.assembler import listing_from_ptx
from kernelscope.targets.nvidia.lowering import Lowered, lower, with_numbered_places
from kernelscope.targets.nvidia.ptx import with_opencl_images, with_whole_calls
from kernelscope.targets.nvidia.resources import residency
from kernelscope.targets.nvidia.toolkit import find_toolkit, require_toolkit, toolkits
from kernelscope.targets.optimisation import optimisation_level
from kernelscope.targets.reuse import once
from kernelscope.targets.support import support_bitcode
from kernelscope.toolchain.locate import Llvm, file_identity, find_libclc

TRIPLE = "nvptx64--nvidiacl"
_PTX_VERSION = "+ptx78"
# PTX runs on every later chip, and ptxas does the tuning. So only these are asked of LLVM.
_PTX_TARGETS = (90, 80, 75, 70, 60, 53, 50)
_SUPPORT = ("work_items.cl", "math.cl", "integer.cl", "images.cl")
_EXTENSIONS = ("-Xclang", "-cl-ext=+cl_khr_3d_image_writes,+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics")
_CLANG_FLAGS = (
    *("-Xclang", "-disable-llvm-passes", "-Wno-linker-warnings"),
    "-gline-directives-only",  # full line tables would make ptxas compile for a debugger
    *("-ffp-contract=fast-honor-pragmas", "-fno-jump-tables"),  # as the driver does
)
_FAST_FLAGS = {"-cl-fast-relaxed-math", "-cl-unsafe-math-optimizations", "-ffast-math"}
_FLUSH_FLAG = "-cl-denorms-are-zero"
_EXACT_FLAG = "-cl-fp32-correctly-rounded-divide-sqrt"
_NOTE = (
    "NVIDIA figures come from clang and NVIDIA's ptxas. NVIDIA's OpenCL driver has a front end of its own, "
    "so its register counts may differ by a few."
)


def tools(llvm: Llvm, device: Device) -> Tools:
    libclc, toolkit = find_libclc(llvm), find_toolkit(device.llvm_cpu)
    if toolkit is None:
        if residency(device, 0) is None or device.llvm_cpu[-1].isalpha():
            _refuse_name(device)
        return Tools(f"LLVM {llvm.version}, no ptxas", llvm.identity)
    identity = f"{llvm.identity} {file_identity(libclc.library(TRIPLE))} {toolkit.identity}"
    return Tools(f"LLVM {llvm.version}, libclc {libclc.version}, ptxas {toolkit.version}", identity)


def front_end(job: Job, build: Build) -> Program:
    """The bitcode is not optimised yet: each kernel is, once its callees can be inlined."""
    toolkit, cpu = require_toolkit(build.device), _ptx_target(build.device)
    flags = tuple(flag for flag in build.options.flags if not flag.startswith("-m"))  # those are AMD's
    build = structs.replace(build, options=structs.replace(build.options, flags=flags))
    machine = [f"-march={cpu}", f"--cuda-feature={_PTX_VERSION}", *_EXTENSIONS]
    machine += ["-Xclang", "-fdenormal-fp-math-f32=preserve-sign"] * _flushes(build.options)
    support = [_support(job, name, build.options) for name in _SUPPORT]
    libraries = link_builtins(*support, find_libclc(job.llvm).library(TRIPLE), toolkit.libdevice)
    program = compile_source(job, build, TRIPLE, cpu, [*machine, *libraries, *_CLANG_FLAGS])
    return dataclasses.replace(program, notes=(_NOTE, *program.notes))


def back_end(job: Job, build: Build, program: Program, kernel: Signature) -> Listing:
    cpu, level, bitcode = _ptx_target(build.device), optimisation_level(build.options), job.folder / "lowered.bc"
    lowered = job.in_worker(lower, program.bitcode, cpu, kernel.name, level, bitcode)
    return once(job, build, kernel, bitcode, lowered, lambda: _listing(job, build, kernel, lowered, bitcode))


def _listing(job: Job, build: Build, kernel: Signature, lowered: Lowered, bitcode: Path) -> Listing:
    cpu, level = _ptx_target(build.device), optimisation_level(build.options)
    facts = read_facts(job, bitcode, cpu, symbol_for(kernel.name), lowered.calls)
    places = job.in_worker(with_numbered_places, bitcode, cpu, lowered.has_twin)
    flags = [f"-O{level if level.isdigit() else 2}", f"-mcpu={cpu}", f"-mattr={_PTX_VERSION}"]
    ptx = job.check([job.llvm.llc, *flags, *_precision(build.options), bitcode, "-o", "-"]).stdout
    listing = listing_from_ptx(job, build, kernel, with_opencl_images(with_whole_calls(ptx), lowered.handles), places)
    return tie(structs.replace(listing, stages=listing.stages | {"LLVM IR": lowered.ir}, facts=facts))


def _refuse_name(device: Device) -> None:
    if known := sorted({name for toolkit in toolkits() for name in toolkit.processors}, key=lambda n: (len(n), n)):
        raise ArgumentError(f"Unknown device {device.llvm_cpu!r}. The installed ptxas knows {', '.join(known)}.")


def _ptx_target(device: Device) -> str:
    number = int(device.llvm_cpu.removeprefix("sm_").rstrip("af"))
    return f"sm_{next((target for target in _PTX_TARGETS if target <= number), _PTX_TARGETS[-1])}"


def _support(job: Job, name: str, options: Options) -> Path:
    flags = ["-target", TRIPLE, "-march=sm_50", *_EXTENSIONS]
    if name == "math.cl":
        modes = {
            "FAST": _is_fast(options),
            "FLUSH": _flushes(options),
            "EXACT": _EXACT_FLAG in options.flags,
        }
        flags += [f"-D{mode}={int(is_on)}" for mode, is_on in modes.items()]
    return support_bitcode(job, Path(__file__).with_name("support") / name, flags)


def _is_fast(options: Options) -> bool:
    return not _FAST_FLAGS.isdisjoint(options.flags)


def _flushes(options: Options) -> bool:
    return _FLUSH_FLAG in options.flags or _is_fast(options)


def _precision(options: Options) -> list[str]:
    """The driver divides with div.full and takes approximate roots, which is all that OpenCL asks for."""
    is_exact = _EXACT_FLAG in options.flags
    division = 2 if is_exact else 0 if _is_fast(options) else 1
    return [f"-nvptx-prec-divf32={division}", f"-nvptx-prec-sqrtf32={int(is_exact)}"]
