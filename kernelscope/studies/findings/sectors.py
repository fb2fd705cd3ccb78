"""The finding about the sectors that a run's requests to global memory took."""

from collections.abc import Iterator, Sequence

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.gains import gain_from_coalescing
from kernelscope.studies.findings.memory import NEAR, TRANSPOSE, is_dense
from kernelscope.studies.findings.note import MAX_EACH, Note
from kernelscope.studies.findings.uses import NOTABLE, Use, uses_of

_TOO_MANY_SECTORS = 2  # as a multiple of the fewest
_FEW_SECTORS = 4  # no more than a coalesced request of words takes


def wasted_sectors(result: KernelResult) -> Iterator[Note]:
    uses = uses_of(result, lambda each: each.space == "global" and each.direction != "atomic")
    sparse = _wasteful(uses)
    sparse = [use for use in sparse if use.mean("sectors") > _FEW_SECTORS and not _is_small_struct(use, uses)]
    for use in sparse[:MAX_EACH]:
        remedy = TRANSPOSE
        if any(each.fact is not None and _is_on_data(result, each.fact) for each in use.counts):
            remedy = "The addresses come from data. Order it so that neighbouring work-items use neighbouring elements."
        cause = (
            f"In the run, a wavefront's {use.action} took {use.mean('sectors'):.3g} sectors of 32 bytes, where "
            f"{use.mean('least_sectors'):.2g} would hold what it asked for."
        )
        gain = gain_from_coalescing(result.estimate, set(use.indices))
        yield Note("uncoalesced", cause, use.first.line, gain, use.topic, remedy)


def _wasteful(uses: Sequence[Use]) -> list[Use]:
    """The worst first."""

    def waste(use: Use) -> int:
        return use.total("sectors") - use.total("least_sectors")

    least = NOTABLE * sum(use.total("sectors") for use in uses)
    found = (use for use in uses if use.total("sectors") >= _TOO_MANY_SECTORS * use.total("least_sectors"))
    return sorted((use for use in found if waste(use) >= least), key=waste, reverse=True)


def _is_small_struct(use: Use, uses: Sequence[Use]) -> bool:
    """Whether the accesses that go with it use the rest of its sectors."""
    if use.first.fact is None:
        pieces = use.total("requests") / use.total("executions")
        return pieces * use.first.worst.bytes <= NEAR and use.total("sectors") <= pieces * use.total("least_sectors")
    stride = use.facts[0].stride
    return is_dense([x for each in uses if each.topic == use.topic for x in each.facts if x.stride == stride])


def _is_on_data(result: KernelResult, fact: int) -> bool:
    access = result.facts.accesses[fact]
    return access.pattern == "irregular" and result.facts.nodes[access.address].on_data
