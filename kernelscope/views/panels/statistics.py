"""The table of every kernel on every device."""

from markupsafe import Markup

from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview, Result
from kernelscope.views.table import field_groups, key_fields

MAX_ROWS = 300


def render(overview: Overview) -> Markup:
    results = _chosen(overview)
    if not results:
        return Markup()
    return fill(
        "statistics.html",
        results=results,
        total=len(overview.results),
        keys=key_fields(swept=bool(overview.report.swept)),
        groups=field_groups(results),
    )


def _chosen(overview: Overview) -> list[Result]:
    """Of too many rows: some that failed, the worst, and an even sample of all."""
    results = overview.results
    if len(results) <= MAX_ROWS:
        return results
    failed = [result for result in results if not result.ok]
    notable = {result.index for result in [*failed[: MAX_ROWS // 6], *overview.worst_first[: MAX_ROWS // 6]]}
    places = MAX_ROWS - len(notable)
    sample = {place * (len(results) - 1) // (places - 1) for place in range(places)}
    return [results[index] for index in sorted(notable | sample)]
