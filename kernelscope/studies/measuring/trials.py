"""A trial is one sequence of launches in one variant. This plans them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from kernelscope.errors import ArgumentError, BuildError
from kernelscope.execution.device.binding import Binder, Store, merged
from kernelscope.execution.device.large_groups import attributes_needed, with_attributes
from kernelscope.execution.device.program_text import program_text
from kernelscope.execution.device.records import BoundLaunch, DriverView, ProgramText, Slot
from kernelscope.execution.device.session import Session
from kernelscope.execution.device.steps import Step
from kernelscope.execution.runtime.values import size_from_arrays
from kernelscope.records.builds import Entry
from kernelscope.records.confinement import confined_to
from kernelscope.records.grid import grid_faults, padded
from kernelscope.records.launch import Launch, Sizes, launch_for, local_size_of, size_for
from kernelscope.records.listing import Argument, Signature
from kernelscope.records.variants import Variant
from kernelscope.results.collection import Results
from kernelscope.studies.measuring.accuracy import Errors


@dataclass(eq=False)
class Trial:
    """Trials of one ``group`` are compared with each other. What follows ``text`` is filled in as it runs."""

    group: int
    title: str
    variant: Variant
    text: ProgramText = field(repr=False)
    calls: list[BoundLaunch] = field(default_factory=list)
    signatures: dict[str, Signature] = field(default_factory=dict)
    types: dict[str, Argument] = field(default_factory=dict)
    views: dict[str, DriverView] = field(default_factory=dict)
    times: list[float] = field(default_factory=list)
    outputs: dict[str, NDArray[Any]] | None = None
    errors: Errors | None = None
    cautions: list[str] = field(default_factory=list)
    """What casts doubt on its time or on its check."""
    failure: BuildError | None = None


class Planner:
    """Builds each variant with the driver, and binds its launches to the user's values."""

    def __init__(
        self, report: Results, session: Session, args: Mapping[str, Any], sizes: tuple[Sizes | None, Sizes | None]
    ) -> None:
        self._report, self._session, self._args = report, session, args
        self._global_size, self._local_size = sizes
        self.store = Store()
        self.used: set[str] = set()
        self.notes: list[str] = []

    def plan(self, group: int, title: str, steps: Sequence[Step], entry: Entry) -> Trial:
        with confined_to(entry.confined_to):
            trial = Trial(group, title, entry.variant, program_text(entry.build, self._session.device))
        binder = Binder(self._args, entry.variant, self.store, trial.text.text)
        try:
            built = self._session.build(trial.text)
            for step in steps:
                if step.kernel not in built:
                    raise BuildError("error", f"As the driver builds it, the source has no kernel {step.kernel}.")
                if step.kernel not in trial.signatures:
                    trial.signatures[step.kernel] = merged(
                        built[step.kernel], self._offline(step.kernel, entry.variant)
                    )
                slots = binder.bind(trial.signatures[step.kernel], step)
                trial.calls.append(self._call(trial.signatures[step.kernel], step, entry.variant, slots))
            self._allow_large_groups(trial)
        except BuildError as error:
            trial.failure = error
        trial.types = binder.types
        self.used |= binder.used
        return trial

    def _allow_large_groups(self, trial: Trial) -> None:
        if attributes := attributes_needed(self._session.device, trial.calls, trial.signatures):
            trial.text = with_attributes(trial.text, attributes)
            self._session.build(trial.text)
        for kernel, attribute in attributes.items():
            self.notes.append(
                f"The driver allows {kernel} groups of {trial.signatures[kernel].largest_group}, so it was built with "
                f"__attribute__(({attribute})). Your own program needs that too."
            )

    def _offline(self, kernel: str, variant: Variant) -> Signature | None:
        """A device with doubles comes first: a typedef may depend on them, and real devices have them."""
        rows = [row for row in self._report.rows if row.kernel == kernel and row.entry.variant == variant]
        rows.sort(key=lambda row: row.entry.build.device.fp64 == 0)
        return next((listing.signature for row in rows if (listing := row.outcome.listing())), None)

    def _call(self, signature: Signature, step: Step, variant: Variant, slots: dict[str, Slot]) -> BoundLaunch:
        sizes = step.global_size, self._global_size, self._launch(step).global_size
        size = next((each for each in sizes if each is not None), None)
        whole = self._guess(signature, slots) if size is None else size_for(size, variant, "global_size")
        local, required = self._local(step, variant), signature.required_size
        part = padded(local) if local else required
        for fault in grid_faults(whole, part if local else None, required):
            raise (
                ArgumentError(fault.refusal)
                if fault.topic == "dimensions"
                else BuildError("unsupported", fault.refusal)
            )
        return BoundLaunch(step.kernel, whole, part and part[: len(whole)], slots)

    def _local(self, step: Step, variant: Variant) -> tuple[int, ...] | None:
        if step.local_size is not None:
            return size_for(step.local_size, variant, "local_size")
        size = self._launch(step).local_size if self._local_size is None else self._local_size
        if (swept := local_size_of(None, variant)) or size is None:
            return swept
        return size_for(size, variant, "local_size")

    def _launch(self, step: Step) -> Launch:
        return launch_for(self._report.launch, step.kernel) or Launch()

    def _guess(self, signature: Signature, slots: dict[str, Slot]) -> tuple[int, ...]:
        held = ((each, self.store.memory.get(getattr(slots[each.name], "key", 0))) for each in signature.arguments)
        buffers = ((each, memory.array) for each, memory in held if each.space == "global" and memory)
        count, note = size_from_arrays(signature.name, buffers)
        self.notes.append(note)
        return (count,)
