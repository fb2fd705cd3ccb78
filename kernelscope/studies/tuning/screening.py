"""Rule out what cannot be launched: from its sizes before it is built, and from its listing after."""

import re
from collections.abc import Mapping

from kernelscope.errors import ArgumentError
from kernelscope.records.grid import grid_faults
from kernelscope.records.launch import launch_for, local_size_of, resolve_size
from kernelscope.records.space import Rule, Space, Value
from kernelscope.records.variants import GROUP_SIZE, OPTIONS, Variant
from kernelscope.results.building import Builder
from kernelscope.results.kernel import KernelResult
from kernelscope.results.restrictions import Restriction
from kernelscope.studies.findings.launches import launch_faults
from kernelscope.studies.tuning.candidates import Rejection

_NAME = re.compile(r"[A-Za-z_]\w*")
UNLAUNCHABLE = "unlaunchable"


class Screen:
    """The rule on a launch's sizes for one card. With ``is_lenient``, it stops only sizes that are no sizes at all."""

    def __init__(self, builder: Builder, kernel: str | None, device: str, space: Space, *, is_lenient: bool) -> None:
        self._launch, self._card = launch_for(builder.launch, kernel), builder.cards[device]
        self._is_lenient = is_lenient
        words = f"{builder.options.flags} {space.axes.get(OPTIONS)}"
        self._may_be_uneven = bool(re.search(r"-cl-std=CL[23]", words, re.IGNORECASE))
        sizes = self._launch and (self._launch.global_size, self._launch.local_size), space.axes.get(GROUP_SIZE)
        self.rule = Rule(frozenset(space.axes) & {GROUP_SIZE, *_NAME.findall(str(sizes))}, self._allows)
        self.first_refusal: str | None = None

    def _allows(self, values: Mapping[str, Value]) -> bool:
        variant = Variant(tuple((name, value) for name, value in values.items() if name in self.rule.names))
        if (cause := self._fault(variant)) and not self.first_refusal:
            self.first_refusal = f"With {variant.label}: {cause}" if variant.values else cause
        return not cause

    def _fault(self, variant: Variant) -> str | None:
        given = self._launch.global_size if self._launch else None
        try:
            whole = None if given is None else resolve_size(given, variant, "The global size")
            local = local_size_of(self._launch, variant)
        except ArgumentError as error:
            return str(error)
        limit = (self._card.name, self._card.max_workgroup) if self._card.max_workgroup else None
        faults = () if self._is_lenient else grid_faults(whole, local, None, limit, may_be_uneven=self._may_be_uneven)
        return next((fault.cause for fault in faults), None)


def rejection_of(row: KernelResult, restriction: Restriction) -> Rejection | None:
    """What rules a build out, with no run."""
    if not row.ok:
        return Rejection(row.outcome.status, row.outcome.message or "")
    if fault := next(launch_faults(row), None):
        return Rejection(UNLAUNCHABLE, fault.message)
    if row.oversize_group:
        return Rejection(UNLAUNCHABLE, f"A launch would fail: {row.oversize_group}")
    if condition := restriction.unmet(row):
        return Rejection("restricted", f"It does not meet `{condition}`.")
    if not row.figures["throughput"]:
        return Rejection("no estimate", f"The model has no time for it on the {row.build.device.name}.")
    return None
