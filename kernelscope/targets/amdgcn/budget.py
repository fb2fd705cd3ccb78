"""The VGPRs that LLVM allows a kernel, and why."""

import math
from dataclasses import dataclass

from kernelscope.records.listing import Residency
from kernelscope.targets.group_size import GroupSize


@dataclass(frozen=True)
class Caps:
    """What a kernel's attributes ask for, beyond its work-group size."""

    waves: int | None = None
    vgprs: int | None = None


def vgpr_budget(residency: Residency, size: GroupSize, wavefront: int, caps: Caps) -> tuple[int, str]:
    file = residency.registers[0]
    most = file.addressable or file.total
    registers = "VGPRs and AGPRs" if file.shared_prefixes else "VGPRs"

    def share(waves: int) -> int:
        return min(file.total // waves // file.granule * file.granule, most)

    waves = math.ceil(math.ceil(size.items / wavefront) / residency.simds)
    if caps.vgprs and caps.vgprs < share(max(waves, caps.waves or 1)):
        return caps.vgprs, "Set by -max-registers, or by the kernel's amdgpu_num_vgpr attribute."
    if caps.waves and caps.waves <= residency.max_waves and share(caps.waves) < share(waves):
        return share(caps.waves), f"The kernel's amdgpu_waves_per_eu attribute asks for {caps.waves} waves."
    if share(waves) == most:
        return most, f"{size} leaves each work-item all the {registers} that it can address."
    roomy = file.total // math.ceil(most / file.granule) // file.granule * residency.simds * wavefront
    return share(waves), (
        f"{size} puts {waves} wavefronts on each SIMD, which share {file.total} {registers}. "
        f"A group of {roomy} or fewer lifts the budget to {most}."
    )
