"""Count what a TeraScale listing holds."""

from collections import Counter

from kernelscope.records.device import Device
from kernelscope.records.listing import Figures
from kernelscope.targets.terascale.abi import REGISTER_BYTES
from kernelscope.targets.terascale.assembly import Assembly
from kernelscope.targets.terascale.budget import SHARED_GPRS, Budget


def count_figures(assembly: Assembly, device: Device, budget: Budget, scratch_bytes: int) -> Figures:
    kinds = Counter(instruction.kind for instruction in assembly.code)
    scratch = Counter(instruction.scratch for instruction in assembly.code)
    slots = [instruction.bundle for instruction in assembly.code if instruction.bundle is not None]
    bundles = len(set(slots))
    return Figures(
        vgprs=assembly.gprs,
        vgpr_budget=budget.gprs,
        budget_reason=budget.reason,
        max_vgprs=SHARED_GPRS,
        scratch_bytes=scratch_bytes,
        scratch_regs=-(-scratch_bytes // REGISTER_BYTES),
        spill_stores=scratch["spill"],
        spill_loads=scratch["reload"],
        lds_bytes=assembly.lds_bytes,
        work_group_size=budget.group_size,
        wavefront=device.wavefront,
        alu=bundles,
        fetch=kinds["fetch"],
        write=kinds["write"],
        packing=len(slots) / (bundles * device.vliw_width) if bundles else None,
        code_bytes=assembly.code_bytes,
    )
