"""Say how often some instructions run, and which source line they are to be blamed on."""

import functools
from collections import Counter
from collections.abc import Iterable, Sequence

from kernelscope.analysis.cost import recorded
from kernelscope.results.kernel import KernelResult


@functools.lru_cache(maxsize=1)  # the rules ask in turn
def executions_of(result: KernelResult) -> Sequence[float]:
    """How often a wavefront runs each instruction; once each where neither the model nor a run can say."""
    if estimate := result.estimate:
        return list(estimate.wave_executions.tolist())
    if result.outcome.profile and result.listing.facts:
        return list(recorded.executions_of(result.listing, result.build.device, result.outcome.profile)[:, 1].tolist())
    return [1.0] * len(result.listing.code)


def never_ran(result: KernelResult, indices: Sequence[int]) -> bool:
    """Whether there are such instructions, and a profile shows that none of them ran."""
    return bool(result.outcome.profile and indices) and not any(map(executions_of(result).__getitem__, indices))


def busiest_line(result: KernelResult, indices: Iterable[int]) -> int | None:
    """The source line from which the most of some instructions run."""
    code, executions, weights = result.listing.code, executions_of(result), Counter[int]()
    for index in indices:
        if line := code[index].line:
            weights[line] += round(100 * executions[index]) + 1
    return max(weights, key=weights.__getitem__, default=None)
