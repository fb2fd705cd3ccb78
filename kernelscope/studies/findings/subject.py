"""One listing, with what the rules share."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

from kernelscope.analysis.cost import Estimate, estimate_row
from kernelscope.records.facts import Facts
from kernelscope.records.listing import Listing
from kernelscope.results.kernel import Case
from kernelscope.studies.comparing.unrolling import Unrolling

_NO_FACTS = Facts(())


@dataclass(frozen=True)
class Subject:
    """The model is run only if a rule asks for it, so a clean kernel costs next to nothing."""

    case: Case
    listing: Listing
    is_modelled: bool = True
    """False for most builds of a large sweep, which would take too long to model again."""
    divergent_lines: Collection[int | None] = ()
    """For those: where the kernel's modelled builds have a divergent branch that matters."""

    @property
    def facts(self) -> Facts:
        return self.listing.facts or _NO_FACTS

    @cached_property
    def estimate(self) -> Estimate | None:
        return estimate_row(self.case.row, self.case.launch) if self.is_modelled else None

    @cached_property
    def executions(self) -> Sequence[float]:
        """How often a wavefront runs each instruction; once each where the model cannot say."""
        return self.estimate.wave_executions.tolist() if self.estimate else [1.0] * len(self.listing.code)

    @property
    def elsewhere(self) -> str:
        """What takes the time, for a finding that would gain little."""
        bottleneck = self.case.figures["bottleneck"]
        return "other arithmetic" if bottleneck in ("ALU", None) else str(bottleneck)

    def busiest_line(self, indices: Iterable[int]) -> int | None:
        """The source line from which the most of some instructions run."""
        weights = Counter[int]()
        for index in indices:
            if line := self.listing.code[index].line:
                weights[line] += round(100 * self.executions[index]) + 1
        return max(weights, key=weights.__getitem__, default=None)

    def copies_of(self, indices: Iterable[int]) -> int:
        """How many times the code holds the calls that some instructions came from."""
        chains = {self.listing.code[index].frames for index in indices}
        unrolling = Unrolling(self.case, self.listing)
        return sum(unrolling.most([chain]) or 1 for chain in chains)
