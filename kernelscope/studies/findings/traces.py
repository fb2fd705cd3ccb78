"""What a kernel executes and asks of memory, from a run or from the model's walk, and how far that can be believed."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from kernelscope.analysis.cost import recorded
from kernelscope.analysis.cost.requests import MemoryRequest, request_of
from kernelscope.analysis.cost.scenario import Sample, Scenario, scenario_of
from kernelscope.analysis.cost.trace import Trace
from kernelscope.analysis.cost.values import Values
from kernelscope.analysis.cost.walk import walk
from kernelscope.records.facts import Access, Facts
from kernelscope.records.launch import local_size_of
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.wording import group_shape
from kernelscope.targets.machines import Machine, machine_of


@dataclass(frozen=True)
class Traced:
    """Accesses are named by their index in ``trace.facts``. Counts are for the mean work-item or wavefront."""

    trace: Trace
    machine: Machine
    known_requests: Sequence[MemoryRequest | None] | None = None

    @property
    def scenario(self) -> Scenario:
        return self.trace.sample.scenario

    @property
    def accesses(self) -> Sequence[Access]:
        return self.trace.facts.accesses

    @cached_property
    def requests(self) -> Sequence[MemoryRequest | None]:
        """None for an access that never runs."""
        if self.known_requests is not None:
            return self.known_requests
        if self.trace.profile:
            return recorded.requests_of(self.trace, self.machine)
        return [request_of(*each, self.machine) for each in zip(self.accesses, self.trace.footprints, strict=True)]

    def by_item(self, index: int) -> float:
        return float(self.trace.blocks[self.accesses[index].block, 0])

    def by_wave(self, index: int) -> float:
        return float(self.trace.blocks[self.accesses[index].block, 1])

    def is_on_data(self, index: int) -> bool:
        """Whether the address is read from memory. A walk makes such addresses up."""
        return self.trace.facts.nodes[self.accesses[index].address].on_data

    def missing_in(self, index: int) -> set[str]:
        """The scalar arguments in an address that were not given. A walk makes those up too."""
        nodes = self.trace.facts.nodes
        return {str(nodes[each].value) for each in self._values.missing_in([self.accesses[index].address])}

    def is_spread_known(self, index: int) -> bool:
        """Whether the distances between the lanes' addresses are real."""
        access = self.accesses[index]
        if self.trace.profile or not self.trace.facts.nodes[access.address].varies:
            return True
        is_flat = self.scenario.grid.local_size[0] >= self.scenario.wavefront
        return (is_flat and access.stride is not None) or not (self.is_on_data(index) or self.missing_in(index))

    def is_by_chance(self, block: int) -> bool:
        """Whether a walk had to guess how often a branch on data leads to a block."""
        facts = self.trace.facts
        forks = (each.block for each in facts.branches if each.on_data and not (each.builtin or each.exits_loop))
        return not self.trace.profile and any(_guards(facts, fork, block) for fork in forks)

    @cached_property
    def _values(self) -> Values:
        return Values(self.trace.facts, self.trace.sample)


@functools.lru_cache(maxsize=1)  # the rules ask in turn
def traced(result: KernelResult) -> Traced:
    """It does not depend on the card's rates, so it is known even where there is no estimate."""
    if (estimate := result.estimate) and estimate.counted.trace:
        return Traced(estimate.counted.trace, estimate.timing.machine, estimate.counted.requests)
    machine = machine_of(result.build.device)
    if profile := result.outcome.profile:
        return Traced(recorded.trace_of(result.facts, recorded.scenario_of_run(profile), profile), machine)
    return walked(result, scenario_for(result))


def scenario_for(result: KernelResult) -> Scenario:
    wavefront = result.listing.figures.wavefront or result.build.device.wavefront
    return scenario_of(result.listing, wavefront, result.launch, result.variant)


def walked(result: KernelResult, scenario: Scenario) -> Traced:
    return Traced(walk(result.facts, Sample(scenario)), machine_of(result.build.device))


def is_group_given(result: KernelResult) -> bool:
    return bool(result.listing.signature.required_size or local_size_of(result.launch, result.variant))


def assumed_group(result: KernelResult, scenario: Scenario) -> str:
    """A sentence to append, if a figure depends on a shape of the work-group that nobody gave."""
    grid = scenario.grid
    is_open = grid.dimensions > 1 and not is_group_given(result)
    return f" That is for work-groups of {group_shape(grid)}, as no local size was given." * is_open


def buffer_name(access: Access) -> str:
    """As in the source. Clang puts the kernel's name before that of a local array, and LLVM a number after it."""
    parts = (access.buffer or access.behind_integer or f"{access.space} memory").split(".")
    return next((part for part in reversed(parts) if not part.isdigit()), parts[0])


def _guards(facts: Facts, fork: int, block: int) -> bool:
    ways = (way for way in facts.blocks[fork].successors if facts.dominates(way, block))
    return any(sum(way in each.successors for each in facts.blocks) == 1 for way in ways)
