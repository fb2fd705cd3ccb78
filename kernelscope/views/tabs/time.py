"""Where the cost model says that the time goes: by resource, by source line, and on a roofline."""

from collections import Counter
from dataclasses import dataclass

from markupsafe import Markup

from kernelscope.analysis.cost import Estimate
from kernelscope.analysis.cost.demands import CACHE, MEMORY
from kernelscope.analysis.cost.schedule import SCRATCH
from kernelscope.results.kernel import KernelResult
from kernelscope.views.charts import colour, roofline
from kernelscope.views.markup import fill, image_uri
from kernelscope.views.units import duration, percent

TITLE = "Time"
BESIDE_SOURCE = False

_MEANINGS = {
    "ALU": "Issuing arithmetic",
    "transcendental": "Roots, logarithms, sines and conversions",
    "double precision": "Arithmetic on doubles",
    "scalar ALU": "Work done once for a whole wavefront",
    "fetch": "Addresses and data through the L1 cache",
    "local memory": "Local memory, with its bank conflicts",
    "cache": "Traffic to and from the L2 cache",
    "memory": "Traffic to and from the card's memory",
    "atomics": "Atomics that take turns at one address",
    "latency": "Each wavefront's waits, shared among those resident",
    "uneven work": "The slowest work-group, which the card waits for",
    "dispatch": "Starting work-groups",
}
_AS_BOTTLENECK = {CACHE: f"{MEMORY} ({CACHE})"}
_SMALLEST_SHARE, _MAX_LINES = 0.01, 6


@dataclass(frozen=True)
class _Limit:
    """``share`` is of the estimated time, and ``scratch`` of this limit."""

    name: str
    meaning: str
    share: float
    scratch: float


def render(result: KernelResult) -> Markup:
    found = result.estimate
    if found is None:
        return Markup()
    return fill(
        "time.html",
        estimate=found,
        limits=_limits(found),
        lines=[
            (line, share, result.source.as_written.line(line).strip()[:120]) for line, share in _busiest_lines(found)
        ],
        roofline=_roofline(found),
        duration=duration,
        percent=percent,
        colour=colour,
    )


def _limits(found: Estimate) -> list[_Limit]:
    """The longest first, under the names that the bottleneck can have. That is always among them."""
    limits = [
        _Limit(
            _AS_BOTTLENECK.get(name, name),
            _MEANINGS.get(name, ""),
            seconds * found.throughput * 1e6,
            found.scratch_shares.get(name, 0),
        )
        for name, seconds in found.breakdown.items()
    ]
    most = max(limits, key=lambda limit: limit.share * limit.scratch)
    if most.scratch:
        meaning = f"Spills, saves and private arrays: their part of {most.name}"
        limits.append(_Limit(SCRATCH, meaning, most.share * most.scratch, 1))
    if all(limit.name != found.bottleneck for limit in limits):  # waiting that is blamed on what moves nothing
        limits.append(_Limit(found.bottleneck, "Waiting for it, which latency counts", 0, 0))
    shown = (limit for limit in limits if limit.share >= _SMALLEST_SHARE or limit.name == found.bottleneck)
    return sorted(shown, key=lambda limit: -limit.share)


def _busiest_lines(found: Estimate) -> list[tuple[int, float]]:
    """Source lines, with their shares of the instructions that a wavefront executes."""
    runs = Counter[int | None]()
    for instruction, count in zip(found.listing.code, found.wave_executions.tolist(), strict=True):
        runs[instruction.line] += count
    total = runs.total()
    shares = [(line, count / total) for line, count in runs.most_common() if line and count > _SMALLEST_SHARE * total]
    return shares[:_MAX_LINES]


def _roofline(found: Estimate) -> str | None:
    if not found.operations:
        return None
    intensity = found.operations / found.memory_bytes if found.memory_bytes else None
    speed = found.operations * found.throughput * 1e6
    return image_uri(roofline.draw(found.timing.peak, found.timing.bandwidth, intensity, speed))
