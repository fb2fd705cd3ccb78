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

Builder = Callable[[Sequence[Build]], Sequence[BuildResult]]

_MAX_STEPS = 4
_SMALL_GAIN = 1.03  # several such may add up to a gain that the model can tell


class FixSearch:
    """For one row. ``notes`` are its findings, and ``trials`` what came of them."""

    def __init__(self, row: KernelResult, build: Builder, args: Mapping[str, Any], seed: int) -> None:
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
        self.trials = self._singly(self._tried(self._baseline, candidates(self._baseline, self.notes), None))
        self.trials += self._together()

    def _needs_data(self) -> bool:
        """Whether the model has to guess at what the user's arrays would tell."""
        estimate = self._original.estimate
        return bool(self._checker.has_data and self._original.work_items and estimate and estimate.assumptions)

    def _tried(self, base: KernelResult, fixes: Sequence[Fix], previous: FixTrial | None) -> list[FixTrial]:
        """Built and judged for speed. They have run only if their estimates need that."""
        built, trials = self._build([fix.build(base) for fix in fixes]) if fixes else (), []
        for fix, each in zip(fixes, built, strict=True):
            trial = FixTrial(fix, Pair(base, _result(base, fix, each), ("as it is", fix.title)))
            if base.outcome.profile and trial.pair.after.ok:
                trial = self._checker.checked(trial, previous)
                if trial.verification and trial.verification.profiles:
                    after = with_profile(trial.pair.after, trial.verification.profiles[1])
                    trial = replace(trial, pair=replace(trial.pair, after=after))
                else:
                    trial = replace(trial, pair=replace(trial.pair, before=base.without_profile()))
            trials.append(trial)
        return trials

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
        wrong = {each.fix.kind for each in self.trials if each.is_wrong}
        wrong -= {each.fix.kind for each in self.trials if not each.rejection}
        options = [each for each in self.trials if not each.rejection]
        options += [replace(x, rejection=None) for x in self.trials if x.rejection == x.objection and _adds_a_little(x)]
        chain: list[FixTrial] = []
        while len(chain) < _MAX_STEPS and (step := self._next_step(options, chain[-1] if chain else None)):
            fix = combined([*(chain[-1].fix.steps if chain else ()), step.fix])
            chain.append(replace(step, fix=fix, pair=self._against_baseline(step.pair.after, fix.title)))
            done, current = wrong | {each.kind for each in fix.steps}, step.pair.after
            fixes = (each for each in candidates(current, notes_of(current)) if each.kind not in done)
            fixes = (each for each in fixes if not (each.local_size and fix.local_size))
            options = self._tried(current, list(fixes), chain[-1]) if len(chain) < _MAX_STEPS else []
        exact = [each for each in chain if not each.fix.accuracy]
        kept = [each for each in self.trials if not each.rejection]
        for trial in {id(each): each for each in (*exact[-1:], *chain[-1:])}.values():
            rivals = (each for each in kept if trial.fix.accuracy or not each.fix.accuracy)
            is_best = all((trial.pair.speedup or 1) > (each.pair.speedup or 1) for each in rivals)
            if trial.fix.steps[1:] and is_best and not trial.objection:
                yield trial

    def _against_baseline(self, after: KernelResult, title: str) -> Pair:
        return Pair(self._baseline if after.outcome.profile else self._original, after, ("as it is", title))

    def _next_step(self, options: Sequence[FixTrial], previous: FixTrial | None) -> FixTrial | None:
        """A step that could not be run joins only others of which the same is true."""
        useful = [each for each in options if not each.rejection and (not each.objection or _adds_a_little(each))]
        while useful:
            exact = [each for each in useful if not each.fix.accuracy and not each.objection]
            step = best_of(exact or [each for each in useful if not each.objection] or useful)
            useful = [each for each in useful if each is not step]
            step = self._run(step, previous)
            if not step.rejection and (not previous or (step.checked == "not run") == (previous.checked == "not run")):
                return step
        return None


def _adds_a_little(trial: FixTrial) -> bool:
    """A gain that is too close to tell is worth no loss of accuracy, and no duty of the host's."""
    return (trial.pair.speedup or 1) > _SMALL_GAIN and not (trial.fix.accuracy or trial.fix.caution)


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
