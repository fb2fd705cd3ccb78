"""A finding, with what it takes to rank it."""

from dataclasses import dataclass

from kernelscope.studies.findings.codes import FAULTS, GAPS, NEAR_ROOFLINE

_FIRST = (*FAULTS, *GAPS)

MAX_EACH = 4
"""The most findings of one code in one build."""


@dataclass(frozen=True)
class Note:
    """``gain`` is the speed-up that the model expects if the cause were gone; None if it cannot say."""

    code: str
    cause: str
    line: int | None = None
    gain: float | None = None
    topic: str = ""
    """What tells it from another of its code on its line. One about a buffer or a function starts with its name."""
    remedy: str = ""
    """What may remove the cause. Nothing was built to try it."""
    is_blatant: bool = False
    """Whether the cause is worth knowing even where another limit hides its cost, as a 32-way conflict is."""
    against: int | None = None
    """The index of the row that this one was held against, such as the other end of a cliff."""

    def __post_init__(self) -> None:
        if self.gain is not None:
            object.__setattr__(self, "gain", float(self.gain))  # the model's is NumPy's, which cannot be cached

    @property
    def message(self) -> str:
        return f"{self.cause} {self.remedy}".rstrip()

    @property
    def is_fault(self) -> bool:
        return self.code in FAULTS

    @property
    def is_about_speed(self) -> bool:
        """Whether it names a cause of slowness."""
        return self.code not in (*_FIRST, NEAR_ROOFLINE)

    @property
    def rank(self) -> tuple[int, float]:
        """Sorts the most important first. A gain that is unknown counts as a modest one."""
        if self.code == NEAR_ROOFLINE:
            return len(_FIRST) + 1, 0
        return _FIRST.index(self.code) if self.code in _FIRST else len(_FIRST), -(self.gain or 1.1)
