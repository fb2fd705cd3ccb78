"""Try the fixes that a kernel's findings call for, one by one and then on top of each other."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from msgspec import structs

from kernelscope.records.builds import Build, BuildResult, Entry
from kernelscope.records.launch import Launch
from kernelscope.records.variants import GROUP_SIZE, Variant
from kernelscope.results.kernel import KernelResult, kernel_results
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.table import notes_of
from kernelscope.studies.fixes.candidates import candidates
from kernelscope.studies.fixes.checking import FixChecker, with_profile
from kernelscope.studies.fixes.fixes import Fix, combined
from kernelscope.studies.fixes.trials import FixTrial, best_of
from kernelscope.targets.accuracy import TOO_CLOSE

_BuildAll = Callable[[Sequence[Build]], Sequence[BuildResult]]

_MAX_STEPS = 4
_SMALL_GAIN = 1.03  # the least for which a fix that removes a cause is offered


class FixSearch:
    """For one row. ``notes`` are its findings, and ``trials`` what came of them."""

    def __init__(self, row: KernelResult, build: _BuildAll, args: Mapping[str, Any], seed: int) -> None:
        self.row, self._build = row, build
        # It is built again, since a saved report may come from another compiler. Else the cache has it.
        (built,) = build([row.build])
        self._original = self._baseline = _result(row, None, built)
        self.notes, self.trials = list[Note](), list[FixTrial]()
        if not self._original.ok:
            return
        self._checker = FixChecker(self._original, args, seed)
        if self._needs_data() and (profile := self._checker.profile()):
            self._baseline = with_profile(self._original, profile)
        self.notes = notes_of(row if row.outcome.profile else self._baseline)
        self.trials = self._singly(self._tried(self._baseline, self.notes, None))
        self.trials += self._together()

    def _needs_data(self) -> bool:
        """Whether the model has to guess at what the user's arrays would tell."""
        facts = self._original.facts
        is_open = any(x.on_data for x in facts.branches) or any(facts.nodes[x.address].on_data for x in facts.accesses)
        return bool(is_open and self._checker.has_data and self._original.work_items)

    def _tried(self, base: KernelResult, notes: Sequence[Note], previous: FixTrial | None) -> list[FixTrial]:
        """The candidates, built. They have run only if their estimates need that."""
        fixes = [each for each in candidates(base, notes) if not previous or self._may_follow(each, previous.fix)]
        built, trials = self._build([fix.build(base) for fix in fixes]) if fixes else (), []
        for fix, each in zip(fixes, built, strict=True):
            trial = FixTrial(fix, _pair(base, _result(base, fix, each), fix.title))
            if base.outcome.profile and trial.pair.after.ok:
                trial = self._checker.checked(trial, previous)
                if trial.verification and trial.verification.profiles:
                    after = with_profile(trial.pair.after, trial.verification.profiles[1])
                    trial = replace(trial, pair=replace(trial.pair, after=after))
                else:
                    trial = replace(trial, pair=replace(trial.pair, before=base.without_profile()))
            trials.append(replace(trial, cures=_cures(trial, notes)))
        return trials

    def _may_follow(self, fix: Fix, earlier: Fix) -> bool:
        """Not if it is made already, or if all of its kind were wrong."""
        alike = [each for each in self.trials if each.fix.kind == fix.kind]
        is_wrong = any(each.is_wrong for each in alike) and all(each.rejection for each in alike)
        is_made = any(each.kind == fix.kind for each in earlier.steps) or (fix.local_size and earlier.local_size)
        return not (is_wrong or is_made)

    def _run(self, trial: FixTrial, previous: FixTrial | None = None) -> FixTrial:
        return trial if trial.verification or trial.rejection else self._checker.checked(trial, previous)

    def _singly(self, tried: Sequence[FixTrial]) -> list[FixTrial]:
        """Of each kind, the best that is right. One is run only if all better ones were wrong."""
        trials = [replace(each, rejection=each.rejection or each.objection) for each in tried]
        for kind in dict.fromkeys(each.fix.kind for each in trials):
            while rivals := [each for each in trials if each.fix.kind == kind and not each.rejection]:
                at = next(at for at, each in enumerate(trials) if each is best_of(rivals))
                trials[at] = winner = self._run(trials[at])
                if not winner.rejection:
                    beaten = f"gains no more than: {winner.fix.title}"
                    trials = [replace(x, rejection=beaten) if any(x is y for y in rivals) else x for x in trials]
                    trials[at] = winner
                    break
        return trials

    def _together(self) -> Iterator[FixTrial]:
        """Add the best fix again and again. Those that keep the results come first, and are also offered alone."""
        options = kept = [each for each in self.trials if not each.rejection]
        chain: list[FixTrial] = []
        while step := self._next_step(options, chain[-1] if chain else None):
            fix, current = combined([*(chain[-1].fix.steps if chain else ()), step.fix]), step.pair.after
            chain.append(replace(step, fix=fix, pair=self._against_baseline(current, fix.title)))
            options = self._tried(current, notes_of(current), chain[-1]) if len(chain) < _MAX_STEPS else []
        exact = [each for each in chain if not each.fix.accuracy]
        for trial in {id(each): each for each in (*exact[-1:], *chain[-1:])}.values():
            rivals = (each for each in kept if trial.fix.accuracy or not each.fix.accuracy)
            is_best = all(trial.merit > each.merit for each in rivals)
            if trial.fix.steps[1:] and is_best and not trial.objection:
                yield trial

    def _against_baseline(self, after: KernelResult, title: str) -> Pair:
        return _pair(self._baseline if after.outcome.profile else self._original, after, title)

    def _next_step(self, options: Sequence[FixTrial], previous: FixTrial | None) -> FixTrial | None:
        """A step that could not be run joins only others of which the same is true."""
        useful = [each for each in options if not (each.rejection or each.objection)]
        while useful:
            step = best_of([each for each in useful if not each.fix.accuracy] or useful)
            useful = [each for each in useful if each is not step]
            step = self._run(step, previous)
            if not step.rejection and (not previous or (step.checked == "not run") == (previous.checked == "not run")):
                return step
        return None


def _pair(before: KernelResult, after: KernelResult, title: str) -> Pair:
    return Pair(before, after, ("as it is", title), is_equivalent=True)


def _cures(trial: FixTrial, notes: Sequence[Note]) -> tuple[str, ...]:
    """A gain that is too close to tell is worth no loss of accuracy, no other launch, and no fixed argument."""
    fix, pair = trial.fix, trial.pair
    if trial.verdict != TOO_CLOSE or trial.merit < _SMALL_GAIN or fix.accuracy or fix.binds_the_launch:
        return ()
    gone = {(each.code, each.topic) for each in notes} - {(each.code, each.topic) for each in notes_of(pair.after)}
    return tuple(code for code in fix.answers if any(code == each for each, _ in gone))


def _result(base: KernelResult, fix: Fix | None, built: BuildResult) -> KernelResult:
    entry = base.entry
    launch: Launch | None = base.launch
    own = tuple(outcome for outcome in built.outcomes if outcome.kernel in (base.kernel, None))
    build, variant = entry.build, entry.variant
    if fix:
        build, launch = fix.build(base), fix.launch(base)
        if fix.local_size:
            size = "x".join(map(str, fix.local_size)) if len(fix.local_size) > 1 else fix.local_size[0]
            variant = Variant(tuple((name, size if name == GROUP_SIZE else value) for name, value in variant.values))
    rebuilt = Entry(entry.device, variant, build, structs.replace(built, outcomes=own), confined_to=entry.confined_to)
    (result,) = kernel_results([rebuilt], launch, uses_cache=True)
    return replace(result, index=base.index)
