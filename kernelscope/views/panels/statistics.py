"""The table of every kernel on every device."""

from functools import partial
from typing import NamedTuple

from markupsafe import Markup

from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview, Result
from kernelscope.views.table import Field, field_groups, key_fields

MAX_ROWS = 300

_HINTS = {"limiter": "next_step", "occupancy": "occupancy_note", "throughput": "assumptions"}


class _Cell(NamedTuple):
    """One figure. ``exact`` sorts a figure whose text has a unit, and ``meter`` is the width of its bar."""

    text: str
    classes: str
    is_text: bool
    hint: str | None
    exact: str | None
    meter: str | None


def render(overview: Overview) -> Markup:
    results = _chosen(overview)
    if not results:
        return Markup()
    groups = field_groups(results)
    return fill(
        "statistics.html",
        results=results,
        total=len(overview.results),
        keys=key_fields(swept=bool(overview.report.swept)),
        groups=groups,
        cells=partial(_cells, groups),
    )


def _cells(groups: dict[str, list[Field]], result: Result) -> list[_Cell]:
    return [_cell(field, result, is_first=field is fields[0]) for fields in groups.values() for field in fields]


def _cell(field: Field, result: Result, *, is_first: bool) -> _Cell:
    value, is_text = result.values[field.name], not field.is_number
    classes = (
        " ks-first" * is_first
        + " ks-text" * is_text
        + " ks-dim" * (value is None)
        + " ks-alarm" * bool(value and field.is_alarm)
    )
    return _Cell(
        field.text(result),
        classes.lstrip(),
        is_text,
        hint=result.values[_HINTS[field.name]] if field.name in _HINTS else None,
        exact=f"{value:.3g}" if value and (field.name == "est_seconds" or field.is_guess(result)) else None,
        meter=f"{value:.0%}" if field.name == "occupancy" and value is not None else None,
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
