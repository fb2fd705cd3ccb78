"""The finding about work-groups that ran far longer than the rest, and how the trips of a loop were spread."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from kernelscope.records.facts import Facts
from kernelscope.records.profile import Profile
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.gains import gain_from_even_groups
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.wording import rounded

_UNEVEN, _VERY_UNEVEN = 3, 10  # the second counts where the model cannot say what it costs


def uneven_work(result: KernelResult) -> Iterator[Note]:
    profile = result.outcome.profile
    if not profile or not (lasting := sum(each.lasting for each in profile.stretches)):
        return
    ratio = max(each.longest for each in profile.stretches) * profile.groups / lasting
    trips = trips_by_line(result.facts, profile)
    line = max(trips, key=lambda line: trips[line][2] - trips[line][1], default=None)
    # Without a loop, it is a bounds check or the like, and the difference is no more than the length of the code.
    if ratio < _UNEVEN or line not in trips or trips[line][2] <= _UNEVEN * trips[line][1]:
        return
    gain = gain_from_even_groups(result.estimate)
    if result.accuracy.verdict(gain) != "faster" if gain else ratio < _VERY_UNEVEN:
        return
    mean, _, most = map(rounded, trips[line])
    cause = (
        f"In the run, one wavefront made about {most} trips of this loop, and the mean work-item {mean}. It ran "
        f"{rounded(ratio)} times as many instructions as the mean work-group's slowest, so the card waits for a few "
        "groups at the end."
    )
    remedy = "Share a long item among many work-items, or start the long ones first."
    yield Note("uneven-work", cause, line, gain, remedy=remedy)


def trips_by_line(facts: Facts, profile: Profile) -> dict[int | None, NDArray[np.float64]]:
    """All trips of the source's loop in the mean work-item, the mean wavefront and the slowest wavefront."""
    trips: defaultdict[int | None, NDArray[np.float64]] = defaultdict(lambda: np.zeros(3))
    for loop in facts.loops:
        header = profile.blocks[loop.block]
        counts = np.array([header.lanes / profile.work_items, header.waves / profile.waves, header.slowest])
        trips[loop.line] += counts * loop.unrolled
    return dict(trips)
