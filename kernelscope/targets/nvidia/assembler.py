"""From PTX to a Listing, whichever compiler wrote the PTX."""

from collections.abc import Mapping

from kernelscope.errors import BuildError
from kernelscope.ir.job import Job
from kernelscope.ir.symbols import symbol_for
from kernelscope.records.base import Frame
from kernelscope.records.builds import Build
from kernelscope.records.listing import Figures, Listing, Signature
from kernelscope.targets.counting import with_counts
from kernelscope.targets.group_size import GroupSize, group_size
from kernelscope.targets.nvidia.annotations import spill_addresses
from kernelscope.targets.nvidia.opcodes import describe
from kernelscope.targets.nvidia.ptx import for_reading, with_directives, with_version_of
from kernelscope.targets.nvidia.ptxas_log import Usage, parse_log
from kernelscope.targets.nvidia.resources import REGISTERS_PER_LANE, WARP, register_budget, residency
from kernelscope.targets.nvidia.sass import parse_sass, without_line_comments
from kernelscope.targets.nvidia.toolkit import Toolkit, require_toolkit

_PTX, _CUBIN = "kernel.ptx", "kernel.cubin"
_MIN_REGISTERS = 24  # ptxas raises a lower cap to this
_ANGLE_NOTE = (
    "sin, cos and tan keep a small private array for reducing very large angles. It counts as scratch memory here, "
    "and ordinary angles never touch it."
)


def listing_from_ptx(
    job: Job, build: Build, kernel: Signature, ptx: str, places: Mapping[int, tuple[Frame, ...]] | None = None
) -> Listing:
    """Assemble one kernel of a PTX module. ``places`` says what its line numbers stand for, if not for lines."""
    device, size, toolkit = build.device, group_size(build, kernel), require_toolkit(build.device)
    cap = build.options.max_registers
    budget, reason = register_budget(size, cap and max(cap, _MIN_REGISTERS))
    symbol = symbol_for(kernel.name)
    ptx = with_directives(ptx, symbol, _limits(kernel, size) | ({".maxnreg": str(budget)} if cap else {}))
    usage = _assemble(job, build, toolkit, symbol, ptx)
    text = job.check([toolkit.nvdisasm, "--print-code", "--print-line-info", _CUBIN]).stdout
    spills: frozenset[int] = frozenset()
    if usage.spill_store_bytes or usage.spill_load_bytes:
        dump = job.check([job.llvm.tool("llvm-readelf"), "-x", f".nv.info.{symbol}", _CUBIN])
        spills = spill_addresses(dump.stdout)
    sass = parse_sass(text, spills, places)
    figures = Figures(
        vgprs=usage.registers,
        vgpr_budget=budget,
        budget_reason=reason,
        max_vgprs=REGISTERS_PER_LANE,
        scratch_bytes=usage.stack_bytes,
        lds_bytes=usage.shared_bytes,
        work_group_size=size.items,
        wavefront=WARP,
        code_bytes=sass.code_bytes,
    )
    readable, lines = for_reading(ptx, places)
    return Listing(
        signature=kernel,
        figures=with_counts(figures, sass.code),
        code=sass.code,
        opcodes={opcode: describe(opcode).opcode for opcode in dict.fromkeys(i.opcode for i in sass.code)},
        residency=residency(device, usage.registers),
        assembly=without_line_comments(text),
        stages={"PTX": readable},
        stage_lines={"PTX": lines},
        notes=(_ANGLE_NOTE,) if figures.scratch_bytes and "__cudart_i2opi" in ptx else (),
    )


def _limits(kernel: Signature, size: GroupSize) -> dict[str, str]:
    """With no size given, the driver tells ptxas none."""
    if kernel.required_size:
        return {".reqntid": ", ".join(map(str, kernel.required_size))}
    return {} if size.is_assumed else {".maxntid": str(size.items)}


def _assemble(job: Job, build: Build, toolkit: Toolkit, name: str, ptx: str) -> Usage:
    (job.folder / _PTX).write_text(ptx, encoding="utf-8")
    command = ["--verbose", "-lineinfo", f"--gpu-name={build.device.llvm_cpu}", f"--entry={name}", "-o", _CUBIN, _PTX]
    finished = job.run([toolkit.ptxas, *command])
    log = finished.stdout + finished.stderr
    if finished.returncode:
        if (older := with_version_of(ptx, log)) and older != ptx:
            return _assemble(job, build, toolkit, name, older)
        complaint = "\n".join([line for line in log.splitlines() if not line.startswith("ptxas info")][:6])
        is_limit = any(words in log for words in ("too much", "requires .target", "not supported"))
        raise BuildError("unsupported" if is_limit else "error", f"ptxas refuses {name}: {complaint}")
    if (usage := dict(parse_log(log)).get(name)) is None:
        raise BuildError("error", f"ptxas gave no figures for {name}: {log[:500]}")
    return usage
