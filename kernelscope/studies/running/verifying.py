"""Run another build of a kernel beside the original, and say whether it is still right."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from kernelscope.results.kernel import KernelResult

Checked = Literal["same", "close", "not run", "differs", "faulty"]


@dataclass(frozen=True)
class Verification:
    """``reason`` says what differs, which fault was found, or why nothing ran."""

    checked: Checked
    reason: str | None = None
    error: float | None = None
    notes: tuple[str, ...] = ()

    @property
    def is_wrong(self) -> bool:
        return self.checked in ("differs", "faulty")


class Verifier:
    def __init__(
        self, original: KernelResult, args: Mapping[str, Any] | None = None, reference: Any = None, seed: int = 0
    ) -> None:
        self.original = original

    def verify(self, other: KernelResult, tolerance: float = 0, *, allows_old_faults: bool = False) -> Verification:
        raise NotImplementedError
