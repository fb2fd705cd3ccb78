"""How many wavefronts of a kernel can be resident at once, and what limits them."""

import math
from dataclasses import dataclass

from kernelscope.launch import Launch, resolve_number
from kernelscope.listing import Listing, Residency
from kernelscope.variants import Variant


@dataclass(frozen=True)
class Occupancy:
    """``waves`` is for each SIMD. ``is_upper_bound`` says that the size of a ``local`` argument is unknown."""

    waves: float
    fraction: float
    limiter: str
    is_upper_bound: bool = False


def occupancy_of(listing: Listing, launch: Launch | None, variant: Variant) -> Occupancy | None:
    """The occupancy of a compiled kernel; None where the listing does not say enough."""
    figures, residency = listing.figures, listing.residency
    if residency is None or figures.wavefront is None:
        return None
    given = launch.args if launch else {}
    names = [argument.name for argument in listing.signature.arguments if argument.space == "local"]
    passed = sum(resolve_number(given[name], variant, f"The size of {name}") for name in names if name in given)
    group_waves = math.ceil((figures.work_group_size or 1) / figures.wavefront)
    waves, limiter = resident_waves(residency, group_waves, (figures.lds_bytes or 0) + passed)
    return Occupancy(waves, waves / residency.max_waves, limiter, not set(names) <= set(given))


def resident_waves(residency: Residency, group_waves: int, lds_bytes: int) -> tuple[float, str]:
    """Wavefronts on each SIMD, and their limiter. Only whole work-groups are resident."""
    groups = {
        "none": residency.max_waves * residency.simds // group_waves,
        "work-group size": residency.max_groups,
    }
    for file in residency.registers:
        groups[file.name] = file.total // _round_up(max(file.used, 1), file.granule) * residency.simds // group_waves
    if residency.lds_total and (taken := lds_bytes + residency.lds_reserved):
        groups["local memory"] = residency.lds_total // _round_up(taken, residency.lds_granule)
    limiter = min(groups, key=groups.__getitem__)
    waves = groups[limiter] * group_waves / residency.simds
    return waves, "work-group size" if limiter == "none" and waves < residency.max_waves else limiter


def _round_up(value: int, granule: int) -> int:
    return -(-value // granule) * granule
