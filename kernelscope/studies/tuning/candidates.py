"""One configuration on one card, and what has been learnt of it."""

from dataclasses import dataclass

from kernelscope.records.space import Indices, Value
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.running.verifying import Verification

PASSED, UNCHECKED = "ok", "unchecked"


@dataclass(frozen=True)
class Rejection:
    """Why a configuration cannot win."""

    status: str
    message: str


@dataclass(eq=False)
class Candidate:
    """``number`` counts a card's builds from 1."""

    point: Indices
    row: KernelResult
    number: int
    rejection: Rejection | None = None
    check: Verification | None = None
    is_sanitized: bool = False
    """Whether ``check`` looked for faults too, and not only at the outputs."""
    measured_seconds: float | None = None

    @property
    def values(self) -> dict[str, Value]:
        return dict(self.row.variant.values)

    @property
    def cost(self) -> float:
        """Modelled seconds: of the launch, or of a work-item if that has no size. A rejected one may have none."""
        figures = self.row.figures
        return float(figures["est_seconds"] or 1e-6 / figures["throughput"])

    @property
    def is_out(self) -> bool:
        return bool(self.rejection or (self.check and self.check.is_wrong))

    @property
    def agrees(self) -> bool:
        return not self.is_out and self.check is not None and self.check.checked != "not run"

    @property
    def has_passed(self) -> bool:
        return self.agrees and self.is_sanitized

    @property
    def status(self) -> str:
        if self.rejection:
            return self.rejection.status
        return self.check.checked if self.check and self.is_out else PASSED if self.has_passed else UNCHECKED

    @property
    def message(self) -> str | None:
        if self.agrees and not self.is_sanitized:
            return "Its outputs agree. It was not sanitized, since it did not stay among the best."
        return self.rejection.message if self.rejection else self.check.reason if self.check else None


def ranked(candidates: list[Candidate]) -> list[Candidate]:
    """Those that may win, the best first. One that could not be run counts only if none passed."""
    eligible = [each for each in candidates if each.has_passed]
    eligible = eligible or [each for each in candidates if each.is_sanitized and not each.is_out]
    return sorted(eligible, key=lambda x: (x.measured_seconds is None, x.measured_seconds or x.cost, x.number))
