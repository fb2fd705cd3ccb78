"""Decide which configurations are right, on one card.

With no reference, the standard is the first configuration that the sanitizer passes. That one can still be wrong, as
when its tile does not divide the problem, so it gives way where the evidence against it is of two kinds.
"""

import numbers
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace

from kernelscope.compiling import cache
from kernelscope.records.launch import Launch, size_parts
from kernelscope.records.space import Value
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.work import work_of
from kernelscope.studies.running.verifying import Verification, Verifier
from kernelscope.studies.tuning.candidates import Candidate
from kernelscope.studies.tuning.inputs import Problem, runs_long

_LEAST_SIZE = 16  # a smaller number in a launch is no size of the problem
_MORE = 1.0001
_OWN_FAULTS = ("race", "uninitialised", "divergent-barrier", "misaligned")
_MAX_APPEALS = 6


class Referee:
    """``standard`` is the candidate whose arguments, and without a reference whose outputs, the others get."""

    def __init__(self, problem: Problem, candidates: list[Candidate]) -> None:
        self._problem, self._candidates = problem, candidates
        self.standard: Candidate | None = None
        self.overruled: list[Candidate] = []
        self._dissenters: list[Candidate] = []
        self._appeals = 0
        self._verifiers: dict[KernelResult, Verifier] = {}
        self._has_hidden_faults = False

    @property
    def compares_with_standard(self) -> bool:
        return self._problem.reference is None and not self._problem.faults_only

    def appoint(self, candidates: Iterable[Candidate]) -> None:
        """Check each by itself, until one passes."""
        for candidate in candidates:
            if not (self.standard or candidate.is_out or candidate.check):
                candidate.check, candidate.is_sanitized = self._verify(candidate.row, candidate.row), True
                if candidate.has_passed:
                    self._install(candidate)

    def judge(self, candidate: Candidate, *, in_full: bool) -> None:
        """Give it a check. If it overrules the standard, the checks against that are void.

        Unless ``in_full``, the sanitizer waits where it is slow, and has not yet found what the outputs did not show.
        """
        standard = candidate if self._problem.faults_only else self.standard or candidate
        sanitizes = in_full or standard is candidate or self._has_hidden_faults or not runs_long(candidate.row)
        seemed_right = candidate.agrees
        candidate.check = self._verify(standard.row, candidate.row, sanitizes=sanitizes)
        candidate.is_sanitized = sanitizes
        self._has_hidden_faults |= seemed_right and candidate.is_out
        if candidate.check.is_wrong and standard is not candidate and self.compares_with_standard:
            self._appeal(candidate, standard)

    def release(self) -> None:
        """Free the buffers of the runs."""
        self._verifiers.clear()

    def _install(self, standard: Candidate) -> None:
        for each in self._candidates:
            if each is not standard and each.check and (self.standard or not each.check.is_wrong):
                each.check, each.is_sanitized = None, False
        self.standard, self._dissenters = standard, []

    def _appeal(self, dissenter: Candidate, standard: Candidate) -> None:
        """The standard must have a rival with better claims, and must leave work out or overrun the rival's buffers."""
        if dissenter in self.overruled or self._appeals >= _MAX_APPEALS or not _may_be_right(dissenter):
            return
        is_fitter = fits_better(dissenter.values, standard)
        witnesses = [each for each in self._dissenters if _are_independent(each, dissenter, standard)][-2:]
        self._dissenters.append(dissenter)
        does_more = _does_more(dissenter.row, standard.row)
        if not (is_fitter or (witnesses and does_more)):
            return
        self._appeals += 1
        seconds = (self._verify(dissenter.row, each.row, sanitizes=False) for each in witnesses)
        if not (is_fitter or any(each.checked in ("same", "close") for each in seconds)):
            return
        if (own := self._verify(dissenter.row, dissenter.row)).checked != "same":
            return
        against = self._verify(dissenter.row, standard.row)
        if against.is_wrong and (does_more or against.checked == "faulty"):
            self._install(dissenter)
            self.overruled.append(standard)
            dissenter.check, dissenter.is_sanitized, standard.check = own, True, against

    def _verify(self, original: KernelResult, other: KernelResult, *, sanitizes: bool = True) -> Verification:
        """Verdicts are kept on disk, so that a search which was interrupted need not reach them again."""
        problem = self._problem

        def work_out() -> Verification:
            if original not in self._verifiers:  # each holds the problem's buffers several times over
                self._verifiers = {row: x for row, x in self._verifiers.items() if self._is_standard(row)}
                self._verifiers[original] = Verifier(original, problem.args, problem.reference, problem.seed)
            found = self._verifiers[original].verify(other, problem.tolerance, sanitizes=sanitizes)
            if found.checked == "not run":  # perhaps for want of time or memory
                cache.doubt()
            return replace(found, profiles=None)

        if problem.digest is None:
            return work_out()
        rows = [(row.entry, row.kernel, row.launch and row.launch.plain()) for row in (original, other)]
        return cache.remembered(cache.key_of("verification", rows, problem.digest, sanitizes), Verification, work_out)

    def _is_standard(self, row: KernelResult) -> bool:
        return self.standard is not None and row is self.standard.row and not self._problem.faults_only


def misfits(values: Mapping[str, Value], launch: Launch | None) -> set[str]:
    """The axes whose value does not divide some size of the problem."""
    if launch is None:
        return set()
    written = map(int, re.findall(r"\b\d+", str(size_parts(launch.global_size or ()))))
    scalars = (int(value) for value in launch.args.values() if isinstance(value, numbers.Integral))
    sizes = [size for size in (*written, *scalars) if size >= _LEAST_SIZE]
    return {name for name, x in values.items() if isinstance(x, int) and x > 1 and any(size % x for size in sizes)}


def fits_better(values: Mapping[str, Value], standard: Candidate) -> bool:
    """Whether it is the standard, but for a value that divides the problem where the standard's does not."""
    theirs = misfits(standard.values, standard.row.launch)
    changed = {name for name, value in values.items() if standard.values.get(name) != value}
    return changed <= theirs and misfits(values, standard.row.launch) < theirs


def _may_be_right(candidate: Candidate) -> bool:
    """Made-up buffers fit the standard, so an overrun of them may be the standard's fault. A race is not."""
    check = candidate.check
    return check is not None and (check.checked == "differs" or not (check.reason or "").startswith(_OWN_FAULTS))


def _are_independent(first: Candidate, second: Candidate, standard: Candidate) -> bool:
    """Whether they have no departure from the standard in common, which could be the one cause of both results."""
    return not any(a == b != usual for a, b, usual in zip(first.point, second.point, standard.point, strict=True))


def _does_more(row: KernelResult, other: KernelResult) -> bool:
    """Loads count only where there is no arithmetic to go by, since tiling changes them."""
    mine, theirs = work_of(row), work_of(other)
    if not (mine and theirs):
        return False
    pairs = [(mine.stored_bytes, theirs.stored_bytes)]
    pairs.append((mine.flops, theirs.flops) if mine.flops or theirs.flops else (mine.loaded_bytes, theirs.loaded_bytes))
    return any(a > _MORE * b for a, b in pairs)
