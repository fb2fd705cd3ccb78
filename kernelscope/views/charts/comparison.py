"""The chart that compares the kernels, variants or cards of a report."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from kernelscope.results.kernel import KernelResult
from kernelscope.views.charts import PALETTE, Chart, Plot, Series
from kernelscope.views.charts.layout import MAX_COLUMNS
from kernelscope.views.charts.measures import Measure, caption, causes, speed
from kernelscope.views.overview import Overview

Rows = Mapping[str, Sequence[KernelResult | None]]
"""For each series, its result at each place."""

_MAX_GROUPS, _MAX_BARS = 16, 48
_MIN_POINTS, _MAX_POINTS = 5, 2_000


def comparison(overview: Overview) -> Chart | None:
    """Lines along a numeric macro, else bars; None if there is nothing to compare."""
    results = [result for result in overview.rows if result.ok]
    built = {result.device for result in results}
    cards = [device for device in overview.devices if device in built]
    if len({(result.kernel, result.variant) for result in results}) < 2:
        by_card, cards = {result.device: result for result in results}, cards[:_MAX_BARS]
        return _chart(cards, {"": {"": [by_card[card] for card in cards]}}, "", len(results)) if cards[1:] else None
    macro, cards = _numeric_axis(overview, results), cards[: len(PALETTE)]
    has_kernels = len(overview.kernels) > 1

    def label(result: KernelResult) -> str:
        values = [f"{name}={value}" for name, value in result.variant.values if name != macro]
        return " · ".join([result.kernel or ""] * has_kernels + values)

    cells = {(x.device, label(x), x.variant.get(macro) if macro else None): x for x in results}
    labels = list(dict.fromkeys(name for _, name, _ in cells))
    if not macro:
        labels = _fastest(labels, cells, min(_MAX_GROUPS, _MAX_BARS // len(cards)))
        bars = {card: {card: [cells.get((card, name, None)) for name in labels]} for card in cards}
        return _chart(labels, bars, "", len(results))
    labels = labels[: len(PALETTE) // len(cards)]
    places: list[Any] = sorted({place for _, _, place in cells if isinstance(place, int | float)})
    places = places[:: math.ceil(len(places) * len(labels) * len(cards) / _MAX_POINTS)]
    lines = {
        card: {
            " · ".join(filter(None, [name, card * (len(cards) > 1)])): [cells.get((card, name, x)) for x in places]
            for name in labels
        }
        for card in cards
    }
    return _chart(places, lines, macro, len(results))


def _numeric_axis(overview: Overview, results: Sequence[KernelResult]) -> str | None:
    """The swept macro with the most values, if they are numbers and enough for a line."""
    axes = {macro: {result.variant.get(macro) for result in results} for macro in overview.results.swept}
    numeric = [macro for macro, values in axes.items() if all(isinstance(value, int | float) for value in values)]
    return max((m for m in numeric if len(axes[m]) >= _MIN_POINTS), key=lambda m: len(axes[m]), default=None)


def _fastest(labels: Sequence[str], cells: Mapping[tuple[str, str, Any], KernelResult], most: int) -> list[str]:
    """The first, and those that rank highest on some card, in their own order."""
    if len(labels) <= most or not (measure := speed(cells.values())):
        return list(labels[:most])
    timed = [(key, value) for key, result in cells.items() if (value := measure.value(result))]
    rankings: dict[str, list[str]] = {}
    for (card, name, _), _value in sorted(timed, key=lambda pair: pair[1], reverse=not measure.is_time):
        rankings.setdefault(card, []).append(name)
    ranked = sorted((rank, name) for names in rankings.values() for rank, name in enumerate(names))
    kept = list(dict.fromkeys([labels[0], *(name for _, name in ranked), *labels]))[:most]
    return [name for name in labels if name in kept]


def _chart(places: Sequence[str | float], cards: Mapping[str, Rows], axis: str, total: int) -> Chart | None:
    """Each card's speed has a plot of its own, since one card may be a hundred times as fast as another."""

    def plot(measure: Measure, rows: Rows, subtitle: str) -> Plot:
        series = tuple(
            Series(
                name,
                tuple(map(measure.value, row)),
                frozenset(at for at, result in enumerate(row) if measure.is_guess(result)),
            )
            for name, row in rows.items()
        )
        return Plot(measure.title, tuple(places), series, axis, measure.top, subtitle=subtitle)

    every = {name: row for rows in cards.values() for name, row in rows.items()}
    speeds = {card: measure for card, rows in cards.items() if (measure := speed(_results(rows)))}
    plots = [plot(measure, cards[card], card or "by card") for card, measure in speeds.items()]
    most = MAX_COLUMNS if speeds else None
    plots += [plot(measure, every, measure.unit) for measure in causes(list(every.values()))[:most]]
    if not plots:
        return None
    description = f"{', '.join(dict.fromkeys(each.title for each in plots))} of each build"
    note = caption(list(speeds.values()), _results(every), total)
    return Chart("lines" if axis else "bars", tuple(plots), description, note)


def _results(rows: Rows) -> list[KernelResult]:
    return [result for row in rows.values() for result in row if result]
