"""Run another build of a kernel beside the original, and say whether it is still right."""

import contextlib
import math
import operator
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

from kernelscope.errors import ArgumentError, SimulationError
from kernelscope.execution.checks.defects import Defect
from kernelscope.execution.checks.sanitizer import sanitize
from kernelscope.execution.runtime.seeded import MadeUp
from kernelscope.execution.runtime.tasks import Task
from kernelscope.records.grid import Grid, Shape, padded
from kernelscope.records.launch import Launch, local_size_of
from kernelscope.records.profile import Profile
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.measuring.checking import references_by_name
from kernelscope.studies.running import agreement, sampling
from kernelscope.studies.running.agreement import Observed
from kernelscope.studies.running.launching import args_taken, seeded_args, task_of
from kernelscope.studies.running.seeding import made_up_launches

Checked = Literal["same", "close", "not run", "differs", "faulty"]


@dataclass(frozen=True)
class Verification:
    """``reason`` says what differs, which fault was found, or why nothing could be compared."""

    checked: Checked
    reason: str | None = None
    error: float | None = None
    """The largest, as :func:`agreement.scaled_error` gives it."""
    notes: tuple[str, ...] = ()
    """What was made up, and what was sampled."""
    profiles: tuple[Profile, Profile] | None = None
    """Of the original's run and the other's."""

    @property
    def is_wrong(self) -> bool:
        return self.checked in ("differs", "faulty")


class Verifier:
    """Sizes and scalars come from each row's own launch. Whatever is missing is made up once, for the original.

    ``reference`` is the expected output, or a dict of those by argument. It then takes the place of the original's.
    """

    def __init__(
        self, original: KernelResult, args: Mapping[str, Any] | None = None, reference: Any = None, seed: int = 0
    ) -> None:
        if not isinstance(args, Mapping | None):
            raise ArgumentError(f"args must be a dict by argument name, not a {type(args).__name__}.")
        self.original, self._given, self._seed = original, dict(args or {}), seed
        arguments = original.listing.signature.arguments
        written = [each.name for each in arguments if each.space in ("global", "image") and not each.read_only]
        self._reference = references_by_name(reference, written)
        if unknown := [name for name in self._reference if name not in written]:
            raise ArgumentError(f"{unknown[0]!r} is no output. The kernel may write: {', '.join(written)}.")
        inputs = (x.name for x in arguments if x.space in ("global", "constant", "image") and x.name not in written)
        if self._reference and (missing := [name for name in inputs if name not in self._given]):
            raise ArgumentError(f"A reference needs the inputs that it was computed from. Add {missing[0]!r} to args.")
        self._multiple_of: Shape = ()
        self._runs: dict[bytes, Observed] = {}

    def verify(
        self, other: KernelResult, tolerance: float = 0, *, allows_old_faults: bool = False, sanitizes: bool = True
    ) -> Verification:
        """Floats may differ by ``tolerance``, and whole numbers not at all. ``other`` may be the original itself.

        On a long work-group the sanitizer takes ten times as long as the rest, so ``sanitizes`` can put it off.
        Raises ArgumentError if the user's arguments or reference do not fit the kernel.
        """
        is_original = other is self.original
        if isinstance(self._plan, str):
            return Verification("not run", self._plan)
        start, args = self._plan
        if wider := self._widened(other, start.grid):
            return wider.verify(other, tolerance, allows_old_faults=allows_old_faults, sanitizes=sanitizes)
        if not isinstance(cost := self._cost, sampling.Probe):
            if is_original and self._faults:
                return Verification("faulty", _described(self._faults[0]))
            return Verification("not run", f"the kernel as it is does not run: {_without_title(cost, self.original)}")
        try:
            task = start if is_original else self._task(other, start, args)
            own_cost = cost if is_original or task.grid == start.grid else sampling.probe(task)
            fault = self._new_fault(task, own_cost.steps, is_original, allows_old_faults) if sanitizes else None
        except ArgumentError as error:
            return Verification("faulty", f"it cannot be launched: {error}")
        except SimulationError as error:
            return _stopped(error, other)
        if fault:
            return Verification("faulty", _described(fault))
        try:
            return self._compared(start, task, (cost, own_cost), tolerance)
        except SimulationError as error:
            return _stopped(error, other)

    @property
    def old_fault(self) -> str | None:
        """The first that the sanitizer finds in the original."""
        return _described(self._faults[0]) if not isinstance(self._plan, str) and self._faults else None

    @cached_property
    def _plan(self) -> tuple[Task, Mapping[str, Any]] | str:
        """The original's launch and arguments, or why it has none. Of made-up launches, the first with no fault."""
        row, launch = self.original, self.original.launch or Launch()
        unmade = (x for x in row.listing.signature.arguments if x.name in self._reference.keys() - self._given.keys())
        given = self._args(row) | {x.name: agreement.buffer_for(self._reference[x.name], x) for x in unmade}
        local, plans, refusals = local_size_of(launch, row.variant), [], []
        shapes = [(launch.global_size, local)] if launch.global_size else made_up_launches(row, local)
        for whole, part in shapes:
            if self._multiple_of and isinstance(whole, tuple):
                whole = tuple(map(math.lcm, whole, self._multiple_of))
            try:
                args = seeded_args(row, given, whole, part, self._seed)
                task = task_of(row, args, whole, part)
            except (ArgumentError, SimulationError) as error:
                if any(str(error).startswith(f"Argument {name!r}") for name in self._given):
                    raise
                refusals.append(str(error))
                continue
            plans.append((task if launch.global_size else _with_launch_note(task), args))
            with contextlib.suppress(ArgumentError, SimulationError):
                if len(shapes) == 1 or not _sanitized(task, sampling.probe(task).steps):
                    return plans[-1]
        return plans[0] if plans else refusals[0]

    @property
    def _start(self) -> Task:
        assert not isinstance(self._plan, str)
        return self._plan[0]

    @cached_property
    def _cost(self) -> sampling.Probe | ArgumentError | SimulationError:
        try:
            return sampling.probe(self._start)
        except (ArgumentError, SimulationError) as error:
            return error

    @cached_property
    def _faults(self) -> list[Defect]:
        try:
            return _sanitized(self._start, self._cost.steps if isinstance(self._cost, sampling.Probe) else None)
        except (ArgumentError, SimulationError):
            return []

    def _widened(self, other: KernelResult, grid: Grid) -> "Verifier | None":
        """Another, if the global size was made up and is no multiple of the other's groups."""
        group = other.listing.signature.required_size or local_size_of(other.launch, other.variant) or ()
        if self._multiple_of or self.original.work_items or not any(map(operator.mod, grid.global_size, group)):
            return None
        wider = Verifier(self.original, self._given, self._reference or None, self._seed)
        wider._multiple_of = padded(group)
        return wider

    def _args(self, row: KernelResult) -> dict[str, Any]:
        return args_taken(row, {**(row.launch.args if row.launch else {}), **self._given})

    def _task(self, row: KernelResult, start: Task, args: Mapping[str, Any]) -> Task:
        launch, grid = row.launch or Launch(), start.grid
        local_names = {each.name for each in row.listing.signature.arguments if each.space == "local"}
        kept = {name: x for name, x in args.items() if not (name in local_names and isinstance(x, MadeUp))}
        whole = launch.global_size or grid.global_size[: grid.dimensions]
        part = local_size_of(launch, row.variant)
        if row.listing.signature.required_size and not launch.local_size:
            part = None
        elif not part and not launch.global_size:
            part = grid.local_size[: grid.dimensions]
        seed = self._seed if len(kept) < len(args) else None
        return replace(task_of(row, kept | self._args(row), whole, part, seed=seed), notes=start.notes)

    def _new_fault(self, task: Task, steps: int, is_original: bool, allows_old: bool) -> Defect | None:
        """An edit moves lines, so faults are told apart by their code."""
        faults = self._faults if is_original else _sanitized(task, steps)
        old = Counter(each.code for each in (self._faults if faults and allows_old else ()))
        gained = Counter(each.code for each in faults) - old
        return next((each for each in faults if each.code in gained), None)

    def _compared(
        self, start: Task, task: Task, probes: tuple[sampling.Probe, sampling.Probe], tolerance: float
    ) -> Verification:
        if self._reference:
            got = agreement.observe(task, sampling.alone(task.grid, probes[1].steps), probes[1].written)
            outcome, profiles = agreement.with_reference(got, self._reference), None
        else:
            mine, theirs = sampling.paired(start.grid, task.grid, probes[0].steps, probes[1].steps)
            if (key := mine.tobytes()) not in self._runs:
                try:
                    self._runs = {key: agreement.observe(start, mine, probes[0].written)}
                except SimulationError as error:
                    cause = _without_title(error, self.original)
                    return Verification("not run", f"the kernel as it is does not run: {cause}")
            expected = self._runs[key]
            got = expected if task is start else agreement.observe(task, theirs, probes[1].written)
            outcome, profiles = agreement.between(got, expected), (expected.profile, got.profile)
        ran, total = got.profile.groups, task.grid.group_count
        notes = (*task.notes, *[f"A sample of {ran:,} of the {total:,} work-groups ran."] * (ran < total))
        if outcome.error is None:
            return Verification("not run", outcome.reason, None, notes, profiles)
        checked: Checked = "same" if not outcome.error else "close" if outcome.error <= tolerance else "differs"
        return Verification(checked, outcome.reason if checked == "differs" else None, outcome.error, notes, profiles)


def _stopped(error: SimulationError, row: KernelResult) -> Verification:
    """An error with no line is the interpreter's own."""
    return Verification("faulty" if error.line else "not run", _without_title(error, row))


def _without_title(error: Exception, row: KernelResult) -> str:
    return str(error).removeprefix(f"{row.kernel} on {row.device}").lstrip(",: ")


def _with_launch_note(task: Task) -> Task:
    grid = task.grid
    whole, part = (" x ".join(map(str, each[: grid.dimensions])) for each in (grid.global_size, grid.local_size))
    note = f"No global size was given, so the launch was made up: {whole} in groups of {part}."
    return replace(task, notes=(*task.notes, note))


def _sanitized(task: Task, steps: int | None) -> list[Defect]:
    return sanitize(replace(task, groups=sampling.to_sanitize(task.grid, steps), budget=None, adds_edges=False))[0]


def _described(fault: Defect) -> str:
    return f"{fault.code}{f' on line {fault.line}' * bool(fault.line)}: {fault.message}"
