"""The chart that compares the kernels and variants of a report."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from kernelscope.results.kernel import KernelResult
from kernelscope.views.charts import PALETTE, Chart, Plot, Series
from kernelscope.views.overview import Overview

# A column, its title, and the factor that it is shown with.
_MEASURES = (
    ("alu", "ALU", 1),
    ("vgprs", "VGPRs", 1),
    ("scratch_bytes", "Scratch bytes", 1),
    ("occupancy", "Occupancy %", 100),
    ("throughput", "M items/s (model)", 1),
)
_MAX_BARS = 48
_MIN_POINTS, _MAX_POINTS = 5, 2_000


def comparison(overview: Overview) -> Chart | None:
    """Lines along a numeric macro, else bars; None if there is nothing to compare."""
    results = [result for result in overview.rows if result.ok]
    if len({(result.kernel, result.figures["variant"]) for result in results}) < 2:
        return None
    macro = _numeric_axis(overview, results)

    def label(result: KernelResult, *, with_device: bool) -> str:
        values = [f"{name}={value}" for name, value in result.variant.values if name != macro]
        kernel = [result.kernel or ""] if len(overview.kernels) > 1 else []
        return " · ".join([*kernel, *values, *([result.device] if with_device else [])])

    if macro:
        return _chart(results, lambda r: r.variant.get(macro), lambda r: label(r, with_device=True), macro)
    built = {result.device for result in results}
    devices = [device for device in overview.devices if device in built]
    return _chart(results, lambda r: label(r, with_device=False), lambda r: r.device, "", devices)


def _numeric_axis(overview: Overview, results: Sequence[KernelResult]) -> str | None:
    """The swept macro with the most values, if they are numbers and enough for a line."""
    axes = {macro: {result.variant.get(macro) for result in results} for macro in overview.results.swept}
    numeric = [macro for macro, values in axes.items() if all(isinstance(value, int | float) for value in values)]
    return max((m for m in numeric if len(axes[m]) >= _MIN_POINTS), key=lambda m: len(axes[m]), default=None)


def _chart(
    results: Sequence[KernelResult],
    place_of: Callable[[KernelResult], Any],
    series_of: Callable[[KernelResult], str],
    axis: str,
    order: Sequence[str] = (),
) -> Chart | None:
    cells = {(series_of(result), place_of(result)): result for result in results}
    names = list(order or dict.fromkeys(name for name, _ in cells))[: len(PALETTE)]
    places = list(dict.fromkeys(place for _, place in cells))
    stride = math.ceil(len(places) * len(names) / _MAX_POINTS)
    places = sorted(places)[::stride] if axis else places[: _MAX_BARS // len(names)]
    grid = [[cells.get((name, place)) for place in places] for name in names]

    def value(result: KernelResult | None, column: str, factor: int) -> float | None:
        found = result.figures[column] if result else None
        return None if found is None else round(found * factor, 2)

    plots = []
    for column, title, factor in _MEASURES:
        series = tuple(
            Series(name, tuple(value(result, column, factor) for result in row))
            for name, row in zip(names, grid, strict=True)
        )
        if any(any(each.values) for each in series):
            plots.append(Plot(title, tuple(places), series, axis, top=100 if factor == 100 else None))
    shown = sum(result is not None for row in grid for result in row)
    caption = f"{shown:,} of {len(results):,} builds; stats has them all" if shown < len(results) else ""
    description = f"{', '.join(plot.title for plot in plots)} of each kernel and variant"
    return Chart("lines" if axis else "bars", tuple(plots), description, caption) if plots else None
