"""AMD's rules for sharing a SIMD's registers among wavefronts."""

import math
from dataclasses import dataclass

from kernelscope.errors import BuildError
from kernelscope.records.builds import Build
from kernelscope.records.device import Device
from kernelscope.records.listing import RegisterFile, Residency, Signature
from kernelscope.targets.group_size import group_size

SHARED_GPRS = 248  # 256, less four clause temporaries for each of the two wavefronts in flight
ADDRESSABLE_GPRS = 124
MIN_GPRS = 8  # the spiller needs room for the operands of one instruction and for its own addresses
_MAX_WAVES, _MAX_GROUPS = 32, 8


@dataclass(frozen=True)
class Budget:
    """The registers that a work-item may have, why, and the work-group size that they assume."""

    gprs: int
    reason: str
    group_size: int | None


def budget_for(build: Build, kernel: Signature) -> Budget:
    budget = _device_budget(build, kernel)
    cap = build.options.max_registers
    if cap is None or cap >= budget.gprs:
        return budget
    if cap < MIN_GPRS:
        raise BuildError("unsupported", f"-max-registers={cap} is too few: TeraScale code needs {MIN_GPRS}.")
    return Budget(cap, f"Set by -max-registers={cap}.", budget.group_size)


def residency(device: Device, gprs: int) -> Residency:
    registers = (RegisterFile("VGPRs", "T", gprs, SHARED_GPRS, addressable=ADDRESSABLE_GPRS),)
    groups = _MAX_GROUPS if device.max_workgroup else _MAX_WAVES
    return Residency(registers, _MAX_WAVES, groups, lds_total=device.lds_bytes or None)


def _device_budget(build: Build, kernel: Signature) -> Budget:
    device = build.device
    if device.max_workgroup is None:
        reason = f"The {device.name} has no work-groups, so all {ADDRESSABLE_GPRS} addressable GPRs are free."
        return Budget(ADDRESSABLE_GPRS, reason, None)
    group = group_size(build, kernel)
    waves = math.ceil(group.items / device.wavefront)
    if waves <= SHARED_GPRS // ADDRESSABLE_GPRS:
        return Budget(ADDRESSABLE_GPRS, f"{group} leaves each work-item all that it can address.", group.items)
    reason = (
        f"{group} is {waves} wavefronts that share {SHARED_GPRS} GPRs. "
        f"A group of {2 * device.wavefront} or fewer lifts the budget to {ADDRESSABLE_GPRS}."
    )
    return Budget(SHARED_GPRS // waves, reason, group.items)
