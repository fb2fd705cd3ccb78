"""The order in which listings get a place in an output that cannot hold them all."""

from collections.abc import Collection, Iterator, Sequence

from kernelscope.results.accesses import source_accesses
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.comparison import Comparison
from kernelscope.studies.findings.table import Found
from kernelscope.views.overview import Overview
from kernelscope.views.panels.findings import MAX_OPEN, MAX_SHOWN, groups_of


def by_priority(overview: Overview, faulty: Collection[int]) -> list[KernelResult]:
    """The rows that have code. The first is the one that most needs a look. ``faulty`` has indices of rows."""
    ranked = sorted(overview.worst_first, key=lambda row: (row.index in faulty, _waste(row)), reverse=True)
    families: dict[object, list[KernelResult]] = {}
    for row in ranked:
        families.setdefault((row.kernel, row.device), []).append(row)
    opening = next(([row] for row in ranked if row.has_code), [])
    named = named_rows(overview, list(families.values()))
    faults, worst = (row for row in ranked if row.index in faulty), (family[0] for family in families.values())
    order = {row.index: row for row in (*opening, *named, *faults, *worst, *ranked)}
    return [row for row in order.values() if row.has_code]


def named_rows(overview: Overview, families: Sequence[Sequence[KernelResult]]) -> Iterator[KernelResult]:
    """The rows that a finding or a verdict names, the most prominent first.

    A family is the variants of one kernel that built on one card.
    """
    groups = groups_of(overview.results)[:MAX_SHOWN]
    yield from _ends(overview, [group.first for group in groups[:MAX_OPEN]])
    yield from _of_studies(overview)
    for family in families:
        yield min(family, key=lambda row: (_time(row), row.index))
        yield min(family, key=lambda row: row.index)  # the baseline, unless another was asked for
    yield from _ends(overview, [group.first for group in groups[MAX_OPEN:]])
    for group in groups:
        yield from _ends(overview, [each for each in group.others if each.note.against is not None])


def _ends(overview: Overview, findings: Sequence[Found]) -> Iterator[KernelResult]:
    for found in findings:
        yield found.result
        if found.note.against is not None:
            yield overview.rows[found.note.against]


def _of_studies(overview: Overview) -> Iterator[KernelResult]:
    """A study may have rows of its own, so they are found by name."""
    searches = (search for tuning in overview.tunings for search in tuning.searches.values())
    named = [each.row for search in searches for each in search.leaders]
    named += [pair.before for study in overview.studies if isinstance(study, Comparison) for pair in study.pairs]
    rows = {row.title: row for row in overview.rows} if named else {}
    return (rows[row.title] for row in named if row.title in rows)


def _time(row: KernelResult) -> float:
    throughput = row.figures["throughput"]
    return (row.work_items or 1) / throughput if throughput else float("inf")


def _waste(result: KernelResult) -> float:
    """The sectors and passes that a profiled launch need not have taken."""
    profile = result.outcome.profile
    return sum(each.waste for each in source_accesses(profile)) * profile.scale if profile else 0
