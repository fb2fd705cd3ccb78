"""A row of a report with its figures, which is what comparisons, findings and advice work on."""

import functools
import math
import weakref
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from kernelscope.api.report import Report, Row, VariantName
from kernelscope.devices import find_device
from kernelscope.errors import ArgumentError
from kernelscope.languages.c.text import Outline, outline_of
from kernelscope.records.launch import Launch, resolve_size
from kernelscope.records.listing import Instruction
from kernelscope.records.source import Source
from kernelscope.records.variants import Variant


@dataclass(frozen=True)
class Case:
    """``index`` is its place in ``stats``, and ``figures`` its row there, with None for what is missing."""

    index: int
    row: Row
    figures: Mapping[str, Any]
    launch: Launch | None

    @property
    def ok(self) -> bool:
        return self.row.outcome.status == "ok"

    @property
    def kernel(self) -> str | None:
        return self.row.kernel

    @property
    def device(self) -> str:
        return self.row.entry.device

    @property
    def variant(self) -> Variant:
        return self.row.entry.variant

    @property
    def source(self) -> Source:
        return self.row.entry.build.source

    @property
    def outline(self) -> Outline:
        return outline_of(self.source.text, self.source.first_line)

    @property
    def work_items(self) -> int | None:
        """The global size, if the launch gives one."""
        size = self.launch.global_size if self.launch else None
        return None if size is None else math.prod(resolve_size(size, self.variant, "The global size"))

    @property
    def keys(self) -> dict[str, str | None]:
        """The columns that name it in any table."""
        return {"kernel": self.kernel, "device": self.device, "variant": self.variant.label}

    @property
    def title(self) -> str:
        variant = f", {self.variant.label}" if self.variant.values else ""
        return f"{self.kernel or self.source.name} on {self.device}{variant}"

    def is_named(self, kernel: str | None, device: str | None, variant: VariantName) -> bool:
        """Whether it is one that a user means; None stands for any."""
        on_device = device in (None, self.device) or self.row.entry.build.device == find_device(str(device))
        return kernel in (None, self.kernel) and on_device and self.variant.is_named(variant)

    def code(self) -> tuple[Instruction, ...]:
        """Its instructions. Raises if it has none."""
        listing = self.row.outcome.listing()
        if listing is None or not listing.code:
            raise ArgumentError(f"{self.title} has no listing. {self.row.outcome.message or ''}".strip())
        return listing.code

    def source_line(self, line: int | None) -> str:
        lines, index = _lines(self.source.text), (line or 0) - self.source.first_line
        return lines[index] if 0 <= index < len(lines) else ""


@functools.lru_cache(maxsize=8)
def _lines(text: str) -> list[str]:
    return text.split("\n")


_CASES: "weakref.WeakKeyDictionary[Report, list[Case]]" = weakref.WeakKeyDictionary()


def cases_of(report: Report) -> Sequence[Case]:
    """They are read once for a report."""
    if report not in _CASES:
        missing: Any = None
        names, cells = list(report.stats.columns), report.stats.to_numpy(dtype=object, na_value=missing).tolist()
        _CASES[report] = [
            Case(index, row, dict(zip(names, values, strict=True)), report.launch)
            for index, (row, values) in enumerate(zip(report.rows, cells, strict=True))
        ]
    return _CASES[report]
