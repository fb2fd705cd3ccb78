"""The counts of a kernel as they would be if some accesses made fewer requests for the same data.

What the accesses touch stays as it is, so it must still come from memory, or go there, once.
"""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace

from msgspec import structs

from kernelscope.analysis.cost.counting import Counted
from kernelscope.records.profile import AccessCount


def thinned(counted: Counted, shares: Mapping[int, float]) -> Counted:
    """By an access's index in the trace's facts, the share of its traffic that is left. Instructions are the same."""
    if counted.trace is None:
        return counted
    trace, requests = copy.copy(counted.trace), list(counted.requests)
    trace.counts = list(trace.counts)
    for index, share in shares.items():
        if request := requests[index]:
            amounts = {name: getattr(request, name) * share for name in ("useful_bytes", "sectors", "lines")}
            requests[index] = replace(request, **amounts)
            trace.counts[index] = [_thinned_count(each, share) for each in trace.counts[index]]
    return replace(counted, trace=trace, requests=requests)


def _thinned_count(count: AccessCount, share: float) -> AccessCount:
    """The L1 cache may have spared a load's repeats already."""
    if not (reach := count.reach):
        return count
    left = {name: math.ceil((getattr(count, name) or 0) * share) for name in ("requests", "lines", "fetches")}
    reach = structs.replace(
        reach,
        **{name: min(getattr(reach, name), most) for name, most in left.items()},
        refetched=min(reach.refetched, left["fetches"]),
        turns=math.ceil(reach.turns * share),
        longest_queue=math.ceil(reach.longest_queue * share),
        own_reuse=(),
    )
    return structs.replace(count, **left, bytes=math.ceil(count.bytes * share), reach=reach)
