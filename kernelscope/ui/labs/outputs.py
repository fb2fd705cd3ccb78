"""Say what is wrong with the buffers that a student's kernel left."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

JUNK = 111
"""What an output holds before the run, so that a kernel cannot count on zeros. It fits every type."""


@dataclass(frozen=True)
class OutputBuffer:
    """A buffer before and after a run, and what it should hold. All are flat."""

    name: str
    before: NDArray[Any]
    after: NDArray[Any]
    expected: NDArray[Any]
    tolerance: float

    def differs_from(self, values: ArrayLike) -> NDArray[np.bool_]:
        with np.errstate(invalid="ignore"):
            is_near: NDArray[np.bool_] = np.abs(self.after.astype(float) - np.ravel(values)) <= self.tolerance
        return ~is_near

    @property
    def difference(self) -> str | None:
        """The first element that is wrong."""
        wrong = np.flatnonzero(self.differs_from(self.expected))
        if not len(wrong):
            return None
        at, count = wrong[0], f"{len(wrong):,} of its {len(self.after):,} numbers"
        if (self.after[wrong] == self.before[wrong]).all():
            return f"`{self.name}` is not written in {count}, such as number {at}."
        digits = ".7g" if self.after.dtype.kind == "f" else ""
        values = f"number {at} is {self.after[at]:{digits}}, and should be {self.expected[at]:{digits}}"
        return f"`{self.name}` is wrong in {count}: {values}."

    def cause(self, mistakes: Mapping[str, ArrayLike]) -> str | None:
        """The hint of the first mistake that explains every element."""
        adding = f"The kernel adds to what `{self.name}` held before. It need not start as zeros."
        known = {**mistakes, adding: self.expected + self.before}
        return next((hint for hint, values in known.items() if not self.differs_from(values).any()), None)
