"""From what one wavefront needs to the time of a launch."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from kernelscope.analysis.cost.demands import ATOMICS, CACHE, MEMORY, Demands
from kernelscope.analysis.cost.latency import Path
from kernelscope.analysis.cost.scenario import Scenario
from kernelscope.targets.timing import Timing

LATENCY, DISPATCH, SCRATCH = "latency", "dispatch", "scratch"
_ENOUGH_OCCUPANCY = 0.5


@dataclass(frozen=True)
class Schedule:
    """Cycles of the whole launch, and those that each limit would take alone."""

    cycles: float
    limits: dict[str, float]


def schedule(demands: Demands, path: Path, scenario: Scenario, timing: Timing, resident: float) -> Schedule:
    """The busiest compute unit runs its work-groups in rounds of ``resident``."""
    machine, waves = timing.machine, scenario.group_waves
    groups = scenario.groups / timing.compute_units
    groups = math.ceil(groups) if scenario.sized else groups
    sharing = scenario.groups / groups  # the compute units' worth of groups that draw on the chip's resources
    busy = {
        name: cycles * waves * groups * (sharing if name in (MEMORY, ATOMICS) else 1)
        for name, cycles in demands.by_resource().items()
    }
    work = _norm(busy.values(), machine.overlap)
    alone = path.cycles + machine.start_latency
    full, rest = divmod(groups, resident) if scenario.sized else (groups / resident, 0)
    rounds = [(full, resident), (bool(rest), rest)]
    cycles = sum(count * _norm((work * size / groups, alone), machine.hiding) for count, size in rounds)
    dispatch = (groups - 1) * max(machine.group_cycles, machine.wave_cycles * waves)
    limits = busy | {LATENCY: alone * (full + bool(rest)), DISPATCH: dispatch}
    return Schedule(float(max(cycles, dispatch + alone)), limits)


def bottleneck_of(limits: dict[str, float], demands: Demands, path: Path, occupancy: float) -> str:
    """Waiting for memory is memory's fault if more wavefronts could hardly be had."""
    name = max(limits, key=limits.__getitem__)
    if name in (LATENCY, DISPATCH):
        busiest = max(limits.keys() - {LATENCY, DISPATCH}, key=limits.__getitem__, default=name)
        is_full = name == DISPATCH or occupancy >= _ENOUGH_OCCUPANCY
        waits = name == LATENCY and is_full and path.on_memory > path.cycles / 2
        if waits and limits.get(MEMORY, 0) > limits[name] / 2:
            name = MEMORY
        elif is_full and limits[busiest] > 0.7 * limits[name]:
            name = busiest
        elif waits:
            name = SCRATCH if demands.scratch[CACHE] > demands.pipes[CACHE] / 2 else name
    return SCRATCH if demands.scratch[name] > demands.pipes[name] / 2 else name


def _norm(values: Iterable[float], exponent: float) -> float:
    """Between the sum of times that do not overlap at all, and the largest of times that overlap fully."""
    values = list(values)
    largest = max(values, default=0)
    return largest and largest * math.pow(sum((each / largest) ** exponent for each in values), 1 / exponent)
