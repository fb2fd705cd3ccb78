"""What one wavefront asks of each resource of a compute unit."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import astuple, dataclass, field

import numpy as np
from numpy.typing import NDArray

from kernelscope.analysis.cost.recorded_traffic import recorded_traffic
from kernelscope.analysis.cost.requests import WIDEST, WORD, MemoryRequest
from kernelscope.analysis.cost.sites import AccessSites
from kernelscope.analysis.cost.trace import Trace
from kernelscope.analysis.cost.traffic import ResidentGroups, Traffic, scratch_traffic, stream_traffic
from kernelscope.records.facts import Access
from kernelscope.records.listing import NO_LANES, Instruction, Listing
from kernelscope.targets.machines import Machine
from kernelscope.targets.timing import Rate, Timing

ALU, FETCH, LOCAL, CACHE, MEMORY, ATOMICS = "ALU", "fetch", "local memory", "cache", "memory", "atomics"


@dataclass(frozen=True)
class Transfer:
    """A memory instruction: its access, by the index in the trace's facts, and a lane's bytes in one request."""

    access: int
    width: int


@dataclass
class Demands:
    """Cycles for one wavefront. Those of memory and atomics are the whole chip's; the rest, one compute unit's."""

    pipes: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    scratch: defaultdict[str, float] = field(default_factory=lambda: defaultdict(float))
    """The part of ``pipes`` that goes to scratch memory."""
    memory_bytes: float = 0
    stored_bytes: float = 0
    """The part of ``memory_bytes`` that stores move. No wavefront waits for those."""
    latencies: dict[int, float] = field(default_factory=dict)
    """For the instructions whose latency depends on their addresses."""
    misses: dict[int, tuple[float, float]] = field(default_factory=dict)
    """Of loads: the chances that they must go past the L1 cache, and past the L2. ``latencies`` is for a hit."""
    busy: dict[int, float] = field(default_factory=dict)
    """The cycles that the instructions of ``latencies`` occupy their pipe."""
    transfers: dict[int, Transfer] = field(default_factory=dict)
    """Those of them that were traced to an access of the IR."""

    def by_resource(self) -> dict[str, float]:
        resources: defaultdict[str, float] = defaultdict(float)
        for pipe, cycles in self.pipes.items():
            name = pipe.partition(":")[0]
            resources[name] = max(resources[name], cycles)
        return {name: cycles for name, cycles in resources.items() if name and cycles}


@dataclass(frozen=True)
class Work:
    """A kernel's code, and how often a wavefront runs each instruction and makes each request."""

    listing: Listing
    rates: Sequence[Rate]
    runs: NDArray[np.float64]
    lane_runs: NDArray[np.float64]
    trace: Trace | None
    requests: Sequence[MemoryRequest | None]
    wavefront: int
    group_waves: int

    @property
    def prefix(self) -> str:
        """Of the registers that each work-item has for itself."""
        return self.listing.residency.registers[0].prefix if self.listing.residency else ""

    def width(self, transfer: Instruction, access: Access | None) -> int:
        """The bytes that a lane moves, if need be going by the registers. A store may read an address too."""
        if transfer.width:
            return transfer.width
        if transfer.kind != "write" and transfer.writes:
            return min(WORD * len(transfer.writes), WIDEST)
        if access and transfer.kind == "write":
            return min(access.bytes, WIDEST)
        count = sum(name.startswith(self.prefix) for name in transfer.reads)
        return WIDEST if count >= 4 else 2 * WORD if count == 3 else WORD


@dataclass(frozen=True)
class Hardware:
    """A card, as one launch finds it."""

    machine: Machine
    residents: ResidentGroups
    l1_bytes: float
    """What local memory leaves of the L1 cache."""
    bytes_a_cycle: float
    """The card's bandwidth."""

    @staticmethod
    def of(timing: Timing, residents: ResidentGroups, local_bytes: int) -> "Hardware":
        """``local_bytes`` is for each work-group."""
        machine = timing.machine
        l1_bytes = max(machine.l1_bytes - local_bytes * residents.unit * machine.shares_l1, machine.l1_bytes / 8)
        return Hardware(machine, residents, l1_bytes, timing.bandwidth / timing.hertz)


def demands_of(work: Work, hardware: Hardware) -> Demands:
    demands, machine = Demands(), hardware.machine
    transfers, bundle = _Transfers(work, hardware, demands), None
    for index in np.flatnonzero(work.runs).tolist():
        instruction, rate, runs = work.listing.code[index], work.rates[index], float(work.runs[index])
        if instruction.bundle is None or instruction.bundle != bundle:
            demands.pipes[f"{ALU}:issue"] += runs / machine.issue_width if machine.issue_width else 0
            demands.pipes[rate.pipe] += runs * rate.cycles
        bundle = instruction.bundle
        if rate.role in ("memory", "local"):
            transfers.add(index)
    if machine.register_banks:
        demands.pipes[f"{ALU}:operands"] = _operand_cycles(work, machine)
    transfers.finish()
    return demands


def _operand_cycles(work: Work, machine: Machine) -> float:
    """Operands in one bank are read in turn, but for those left over from an instruction issued just before."""
    code, total = work.listing.code, 0.0
    for index in np.flatnonzero(work.runs).tolist():
        reads, before = set(code[index].reads), code[index - 1]
        if reads.isdisjoint(before.writes):
            reads.difference_update(before.reads)
        numbers = [int(number) for name in reads if (number := name.removeprefix(work.prefix)).isdigit()]
        banks = [number % machine.register_banks for number in numbers]
        total += work.runs[index] * max(map(banks.count, banks), default=1)
    return float(total) / machine.schedulers


class _Transfers:
    """Adds to ``demands`` what the addresses of memory instructions cost."""

    def __init__(self, work: Work, hardware: Hardware, demands: Demands) -> None:
        self.work, self.hardware, self.demands, self.machine = work, hardware, demands, hardware.machine
        streams, setting = [], (work.requests, self.machine, hardware.residents, hardware.l1_bytes)
        if trace := work.trace:
            streams = (
                recorded_traffic(trace, trace.profile, *setting) if trace.profile else stream_traffic(trace, *setting)
            )
            plain_stores = {index for index, each in enumerate(trace.facts.accesses) if each.store and not each.atomic}
            demands.stored_bytes = sum(each.memory_bytes for members, each in streams if members[0] in plain_stores)
        self.sites = AccessSites(work.listing, work.trace, work.requests)
        self.traffic_of = {index: traffic for members, traffic in streams for index in members}
        self.traffic = [traffic for _, traffic in streams]
        self.scratch: dict[int, MemoryRequest] = {}

    def add(self, index: int) -> None:
        work, machine, demands = self.work, self.machine, self.demands
        instruction, rate, runs = work.listing.code[index], work.rates[index], float(work.runs[index])
        access, request, traffic, found = None, None, None, None
        moved = work.width(instruction, None) * float(work.lane_runs[index])
        if work.trace and (found := self.sites.find(index, rate.role == "local", moved)) is not None:
            access, request, traffic = (
                work.trace.facts.accesses[found],
                work.requests[found],
                self.traffic_of.get(found),
            )
        size, active = work.width(instruction, access), self._active_share(index, access)
        request = request or _in_a_row(size, work.wavefront, machine)
        if found is not None:
            demands.transfers[index] = Transfer(found, size // self._pieces(rate, access, size))
        if rate.role == "local":
            pipe, busy = LOCAL, self._local_cycles(rate, access, request, size)
            latency = 0 if machine.local_rate else machine.l2_latency
        else:
            if instruction.scratch:
                request = self.scratch[index] = _interleaved(request, access, size, work.wavefront, machine)
            elif traffic is None:
                self.traffic.append(traffic := _streamed(request, runs, machine))
            moving = max(size, WORD) * work.wavefront / machine.l1_rate
            busy = max(moving, request.passes(size), request.lines / machine.lines_per_cycle)
            pipe, latency = rate.pipe, machine.l1_latency
            demands.misses[index] = (traffic.l1_misses * active, traffic.l2_misses * active) if traffic else (0, 0)
        counted = rate.cycles if pipe == rate.pipe else 0
        demands.busy[index] = busy = max(busy, counted) * active
        demands.pipes[pipe] += runs * (busy - counted)
        demands.scratch[pipe] += runs * busy * bool(instruction.scratch)
        demands.latencies[index] = (rate.latency + latency) * active + busy

    def finish(self) -> None:
        if self.scratch:
            self._add_scratch()
        for traffic in self.traffic:
            self.demands.pipes[CACHE] += traffic.cache_cycles
            self.demands.pipes[MEMORY] += traffic.memory_cost / self.hardware.bytes_a_cycle
            self.demands.pipes[ATOMICS] += traffic.atomic_cycles
            self.demands.memory_bytes += traffic.memory_bytes
        if self.machine.banked_l1:  # one pipe serves both, and the greater user is blamed for it
            lesser, greater = sorted((FETCH, LOCAL), key=self.demands.pipes.__getitem__)
            self.demands.pipes[greater] += self.demands.pipes[lesser]

    def _active_share(self, index: int, access: Access | None) -> float:
        """A wavefront issues a masked instruction even if no lane needs it, but then asks nothing of memory."""
        work = self.work
        if work.listing.code[index].mask == NO_LANES:
            return 0.0
        if not (access and work.trace and work.listing.code[index].mask):
            return 1.0
        lanes, waves = work.trace.blocks[access.block]
        return min(float(work.lane_runs[index] * waves / lanes / work.runs[index]), 1.0) if lanes else 1.0

    def _pieces(self, rate: Rate, access: Access | None, size: int) -> int:
        """The requests that one instruction makes."""
        is_split = rate.role == "local" and self.machine.splits_local
        return max(size // max(access.bytes, WORD), 1) if access and is_split else rate.requests

    def _local_cycles(self, rate: Rate, access: Access | None, request: MemoryRequest, size: int) -> float:
        pieces = self._pieces(rate, access, size)
        passes = pieces * request.passes(size // pieces) * (request.sharers if access and access.atomic else 1)
        return passes * self.machine.banks * WORD / (self.machine.local_rate or self.machine.l1_rate)

    def _add_scratch(self) -> None:
        work, hardware, residents = self.work, self.hardware, self.hardware.residents

        def total(kind: str) -> MemoryRequest:
            chosen = [index for index in self.scratch if work.listing.code[index].kind == kind]
            return MemoryRequest(
                *sum((work.runs[at] * np.array(astuple(self.scratch[at])[:5]) for at in chosen), np.zeros(5))
            )

        in_use = (work.listing.figures.scratch_bytes or 0) * residents.unit * work.group_waves * work.wavefront
        units = residents.chip / residents.unit
        traffic = scratch_traffic(total("fetch"), total("write"), in_use, self.machine, hardware.l1_bytes, units)
        for index in self.scratch:
            self.demands.misses[index] = traffic.l1_misses, traffic.l2_misses
        self.demands.scratch[CACHE] = traffic.cache_cycles
        self.demands.scratch[MEMORY] = traffic.memory_cost / hardware.bytes_a_cycle
        self.traffic.append(traffic)


def _in_a_row(size: int, wavefront: int, machine: Machine) -> MemoryRequest:
    moved = size * wavefront
    passes = max(moved / machine.banks / WORD, 1)
    return MemoryRequest(moved, moved / machine.sector, max(moved / machine.line, 1), passes, 1)


def _interleaved(
    request: MemoryRequest, access: Access | None, size: int, wavefront: int, machine: Machine
) -> MemoryRequest:
    """Scratch memory puts the same word of every lane side by side, so each distinct index is a line of its own."""
    whole = _in_a_row(size, wavefront, machine)
    indices = request.useful_bytes / access.bytes if access else 1
    sectors = min(whole.sectors * indices, wavefront * size / WORD)
    return MemoryRequest(whole.useful_bytes, sectors, max(whole.lines, indices), max(whole.conflicts, indices), 1)


def _streamed(request: MemoryRequest, runs: float, machine: Machine) -> Traffic:
    """For an access whose addresses are unknown: all of it comes from memory, in order."""
    moved = runs * request.sectors * machine.sector
    return Traffic(moved / machine.l2_rate, moved, moved / machine.efficiency, 0, 1, 1)
