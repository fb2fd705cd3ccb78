"""One listing, with all that the views of it share."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import msgspec

from kernelscope.analysis.flow import Flow, control_flow
from kernelscope.analysis.liveness import Liveness, live_registers
from kernelscope.analysis.occupancy import Occupancy, occupancy_of
from kernelscope.records.launch import Launch
from kernelscope.records.listing import Listing
from kernelscope.records.source import Source
from kernelscope.views.isa import gutters, scratch_label
from kernelscope.views.overview import Result


@dataclass(frozen=True)
class Subject:
    """``heat`` is how often a work-item ran each instruction, if that is known."""

    result: Result
    listing: Listing
    launch: Launch | None = None
    heat: Sequence[float] | None = None

    @property
    def source(self) -> Source:
        """As the user wrote it."""
        source = self.result.row.entry.build.source
        return msgspec.structs.replace(source, text=source.original) if source.original else source

    @cached_property
    def fingerprint(self) -> bytes | None:
        """Equal for subjects that are drawn alike. None with a launch or heat, which may hold anything."""
        if self.launch or self.heat:
            return None
        row = self.result.row
        shown = (self.result.title, row.entry.variant, row.entry.build, row.outcome, repr(self.result.values))
        return hashlib.blake2b(msgspec.msgpack.encode(shown)).digest()

    @cached_property
    def gutters(self) -> list[str]:
        return gutters(self.listing.code)

    @cached_property
    def flags(self) -> Counter[str]:
        """The number of scratch accesses under each label."""
        return Counter(label for each in self.listing.code if each.scratch and (label := scratch_label(each)))

    @cached_property
    def flow(self) -> Flow:
        return control_flow(self.listing.code)

    @cached_property
    def liveness(self) -> list[Liveness]:
        """For each register file that the code uses; a work-item's own comes first."""
        files = self.listing.residency.registers if self.listing.residency else ()
        return [live for file in files if (live := live_registers(self.listing.code, self.flow, file)).peak]

    @cached_property
    def occupancy(self) -> Occupancy | None:
        return occupancy_of(self.listing, self.launch, self.result.row.entry.variant)

    def source_line(self, line: int) -> str:
        index = line - self.source.first_line
        return self._lines[index].strip()[:120] if 0 <= index < len(self._lines) else ""

    @cached_property
    def _lines(self) -> list[str]:
        return self.source.text.split("\n")
