"""Say which source line some instructions are to be blamed on."""

from collections import Counter
from collections.abc import Iterable, Sequence

from kernelscope.results.kernel import KernelResult


def executions_of(result: KernelResult) -> Sequence[float]:
    """How often a wavefront runs each instruction; once each where the model cannot say."""
    estimate = result.estimate
    return estimate.wave_executions.tolist() if estimate else [1.0] * len(result.listing.code)


def busiest_line(result: KernelResult, indices: Iterable[int]) -> int | None:
    """The source line from which the most of some instructions run."""
    code, executions, weights = result.listing.code, executions_of(result), Counter[int]()
    for index in indices:
        if line := code[index].line:
            weights[line] += round(100 * executions[index]) + 1
    return max(weights, key=weights.__getitem__, default=None)
