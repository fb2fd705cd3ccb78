"""Hold each build against the same build in a baseline, and tell a regression from a mere change."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from kernelscope.records.launch import local_size_of
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.inputs import Difference, differences
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.findings.launches import launch_faults
from kernelscope.studies.gate.matching import KernelBuilds, build_key, kernels_of, match_kernels
from kernelscope.studies.gate.thresholds import FIGURES, JUDGED, TIME, Thresholds
from kernelscope.targets.accuracy import TOO_CLOSE

Standing = Literal["regressed", "broken", "not compared", "improved", "changed", "new", "removed", "unchanged"]
FAILING: tuple[Standing, ...] = ("regressed", "broken", "not compared")

_ALU_FOR_TIME = 0.1  # on a processor with no known rates, a tenth more ALU instructions stand in for time
_ROUNDING = 1e-9
_INPUTS = ("compiler", "options", "work-group size")
_NAMES = ("the baseline", "this build")


@dataclass(frozen=True)
class Shift:
    """One figure in both builds. Time is relative to the baseline's. With no ``limit`` it is only shown."""

    figure: str
    before: float
    after: float
    limit: float | None

    @property
    def loss(self) -> float:
        """How much worse it is, as a share of the baseline's."""
        worse = self.before - self.after if self.figure == "occupancy" else self.after - self.before
        return worse / self.before if self.before else math.copysign(math.inf, worse)

    @property
    def is_regression(self) -> bool:
        return self.limit is not None and self.loss > self.limit + _ROUNDING

    @property
    def is_improvement(self) -> bool:
        """Whether undoing it would be a regression."""
        return replace(self, before=self.after, after=self.before).is_regression


@dataclass(frozen=True)
class BuildChange:
    """What became of one build. ``shifts`` are the figures that differ, and ``remarks`` say what they cannot."""

    standing: Standing
    before: KernelResult | None
    after: KernelResult | None
    shifts: tuple[Shift, ...] = ()
    remarks: tuple[str, ...] = ()
    time_ratio: float | None = None
    """The modelled time over the baseline's; None where that cannot be said."""

    @property
    def row(self) -> KernelResult:
        row = self.after or self.before
        assert row
        return row

    @property
    def pair(self) -> Pair | None:
        return Pair(self.before, self.after, _NAMES) if self.before and self.after else None

    @property
    def description(self) -> str:
        """The figures that regressed, and the remarks."""
        figures = ", ".join(self.describe(each) for each in self.shifts if each.is_regression)
        return " ".join([*[f"{figures}."] * bool(figures), *self.remarks])

    def describe(self, shift: Shift) -> str:
        asides = [f"threshold {100 * (shift.limit or 0):.3g}%"] * shift.is_regression
        if shift.figure == TIME:
            text = f"modelled time {shift.after:.3g}x" if shift.after >= 2 else f"modelled time {shift.loss:+.1%}"
            if self.pair and self.pair.accuracy.verdict(1 / shift.after) == TOO_CLOSE:
                asides.append("within the model's margin")
        else:
            form = ".0%" if shift.figure == "occupancy" else ",.0f"
            text = f"{shift.figure} {shift.before:{form}} -> {shift.after:{form}}"
        return f"{text} ({'; '.join(asides)})" if asides else text

    @property
    def record(self) -> dict[str, Any]:
        figures = {
            x.figure: {"before": x.before, "after": x.after, "threshold": x.limit, "regressed": x.is_regression}
            for x in self.shifts
        }
        return {"standing": self.standing, "time_ratio": self.time_ratio, "figures": figures, "remarks": self.remarks}


def changes_between(
    baseline: Sequence[Results], reports: Sequence[Results], thresholds: Thresholds
) -> list[BuildChange]:
    """One for each row of ``reports``, and one for each row of the baseline that is gone."""
    old, new = kernels_of(baseline), kernels_of(reports)
    matched = match_kernels(old, new)
    changes = [change for each in new for change in _of_kernel(matched.get(each), each, thresholds, old)]
    sources = {each.path.name: {name for row in each.rows for name in row.entry.result.kernels} for each in new}
    taken = set(matched.values())
    for each in old:
        if each not in taken and each.name not in sources.get(each.path.name, ()):
            remarks = () if each.path.name in sources else ("Its file is not in this run.",)
            changes += [BuildChange("removed", row, None, remarks=remarks) for row in each.rows]
    return changes


def changed_inputs(changes: Sequence[BuildChange]) -> Iterator[str]:
    """What may explain a change, other than the source."""
    for pair in filter(None, (change.pair for change in changes)):
        found = [each for each in differences(pair.before, pair.after) if each.input in _INPUTS]
        for each in (*found, Difference("launch", _launch_text(pair.before), _launch_text(pair.after))):
            if each.before != each.after:
                verb = "differ" if each.input == "options" else "differs"
                yield f"The {each.input} {verb} from the baseline's: {each.before} -> {each.after}."


def value_of(figure: str, row: KernelResult) -> float | None:
    figures = row.figures
    if figure == "spills":
        counts = figures["spill_stores"], figures["spill_loads"]
        return sum(counts) if None not in counts else 0 if figures["scratch_bytes"] == 0 else None
    value: float | None = figures["throughput" if figure == TIME else figure]
    return value


def _of_kernel(
    old: KernelBuilds | None, new: KernelBuilds, thresholds: Thresholds, everyone: Sequence[KernelBuilds]
) -> Iterator[BuildChange]:
    builds = {build_key(row): row for row in old.rows} if old else {}
    obstacle, moves = None, []
    if old is None and sum((each.name, each.path.name) == (new.name, new.path.name) for each in everyone) > 1:
        obstacle = "The baseline has it more than once, in files of one name. Give only the right one."
    elif old and not any(build_key(row) in builds for row in new.rows):
        obstacle = f"The baseline has it only for other cards or variants, such as {old.rows[0].title}."
    if old:
        moves += [f"It was named {old.name}."] * (old.name != new.name)
        moves += [f"It was in {old.path.name}."] * (old.path.name != new.path.name)
    for row in new.rows:
        if before := builds.get(build_key(row)):
            change = _compared(before, row, thresholds)
            standing = "changed" if moves and change.standing == "unchanged" else change.standing
            yield replace(change, standing=standing, remarks=(*moves, *change.remarks))
        elif obstacle:
            yield BuildChange("not compared", None, row, remarks=(obstacle,))
        else:
            cost = ("It spills.",) if row.spills else ("It uses scratch memory.",) if row.scratch else ()
            yield BuildChange("new", None, row, remarks=cost)
    kept = set(map(build_key, new.rows))
    for row in (row for key, row in builds.items() if key not in kept and not obstacle):
        yield BuildChange("removed", row, None, remarks=("This run lacks its card or variant.",))


def _compared(before: KernelResult, after: KernelResult, thresholds: Thresholds) -> BuildChange:
    if not (before.ok and after.ok):
        if before.ok:
            return BuildChange("broken", before, after, remarks=(f"It no longer builds ({after.outcome.status}).",))
        if after.ok:
            return BuildChange("improved", before, after, remarks=("The baseline did not build.",))
        return BuildChange("unchanged", before, after, remarks=("Neither builds.",))
    was, now = _launch_fault(before), _launch_fault(after)
    if now and not was:
        return BuildChange("broken", before, after, remarks=(now,))
    if was and not now:
        return BuildChange("improved", before, after, remarks=("The baseline could not be launched.",))
    old, new = before, after
    if bool(before.outcome.profile) != bool(after.outcome.profile):  # a run and a guess are not alike
        old, new = before.without_profile(), after.without_profile()
    pair = Pair(old, new, _NAMES)
    limits = {figure: thresholds.limit(figure, pair.accuracy.margin) for figure in FIGURES}
    shifts, unknown, remarks, time = [], [], [], None
    if limits[TIME] is not None and value_of(TIME, old) is None and value_of(TIME, new) is None:
        limits["alu"] = thresholds.given.get("alu", thresholds.given.get(TIME, _ALU_FOR_TIME))
        if value_of("alu", old) != value_of("alu", new):
            remarks.append("The model has no time for it, so ALU instructions stand in.")
    for figure, limit in limits.items():
        first, second = value_of(figure, old), value_of(figure, new)
        if first is None or second is None:
            if limit is not None and first != second:
                unknown.append(f"The figure {figure} is unknown in {_NAMES[second is None]}.")
        elif figure == TIME and _work(old, new) != _work(new, old):
            if limit is not None and not pair.has_same_code:
                unknown.append(
                    "Both the code and the launch changed, so the times say nothing of each other. "
                    "Use the baseline's launch, or the threshold time=off."
                )
        elif figure == TIME:
            if abs((time := 1 / (pair.speed.kernel_ratio or 1)) - 1) > _ROUNDING:
                shifts.append(Shift(figure, 1.0, time, limit))
        elif first != second:
            shifts.append(Shift(figure, first, second, limit))
    if not unknown and all(value_of(figure, new) is None for figure in (*JUDGED, "alu", *thresholds.given)):
        unknown.append("It has none of the figures that are judged.")
    return BuildChange(_standing(shifts, bool(unknown)), before, after, tuple(shifts), (*unknown, *remarks), time)


def _standing(shifts: Sequence[Shift], has_unknown: bool) -> Standing:
    if any(each.is_regression for each in shifts):
        return "regressed"
    if has_unknown:
        return "not compared"
    return "improved" if any(each.is_improvement for each in shifts) else "changed" if shifts else "unchanged"


def _launch_fault(row: KernelResult) -> str | None:
    if row.oversize_group:
        return f"The launch would fail: {row.oversize_group}"
    return next((note.message for note in launch_faults(row)), None)


def _launch_text(row: KernelResult) -> str:
    """The same however its sizes were spelt."""
    launch, local = row.launch.plain() if row.launch else {}, local_size_of(row.launch, row.variant)
    parts = [f"{row.work_items:,} work-items"] if row.work_items else []
    parts += [f"groups of {'x'.join(map(str, local))}"] if local else []
    parts += [f"{name}={value!s:.40}" for name, value in sorted(launch.get("args", {}).items())]
    parts += [f"{count:g} trips on line {line}" for line, count in launch.get("trips", {}).items()]
    return ", ".join([*parts, *["profiled"] * bool(row.outcome.profile)]) or "none"


def _work(row: KernelResult, other: KernelResult) -> object:
    """What the launch says of the size of the problem, in the scalar arguments that both kernels have."""
    own, others = ({x.name for x in each.listing.signature.arguments if x.space == "value"} for each in (row, other))
    launch = row.launch.plain() if row.launch else {}
    args = {name: value for name, value in launch.get("args", {}).items() if name in own & others}
    return row.work_items, args, sorted(launch.get("trips", {}).values())  # an edit may move a loop to another line
