"""A chart as an SVG picture. Plotly's own export needs a browser."""

import math
from dataclasses import dataclass

from markupsafe import Markup

from kernelscope.views.charts import GRID, INK, Chart, Plot, colour
from kernelscope.views.markup import fill, picture_of

_WIDTH, _TOP, _GAP = 960, 26, 46
_CHARACTER = 6.6  # pixels, about
_MAX_LABEL = 44


@dataclass(frozen=True)
class Scale:
    """Maps ``low``..``high`` to the pixels ``start``..``stop``."""

    low: float
    high: float
    start: float
    stop: float

    def __call__(self, value: float) -> float:
        return round(self.start + (value - self.low) / (self.high - self.low or 1) * (self.stop - self.start), 1)

    @property
    def ticks(self) -> list[float]:
        rough = (self.high - self.low or 1) / 5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough)
        return [step * n for n in range(math.ceil(self.low / step), math.floor(self.high / step) + 1)]


def picture(chart: Chart) -> Markup:
    """An image element, which an untrusted notebook shows too."""
    return picture_of(draw(chart), chart.description, chart.caption)


def draw(chart: Chart) -> str:
    first, bars = chart.plots[0], chart.kind == "bars"
    left = 22 + _CHARACTER * min(max(len(str(place)) for place in first.places), _MAX_LABEL) if bars else _GAP
    share = (_WIDTH - left + (-20 if bars else _GAP - 20)) / len(chart.plots)
    frames = []
    for number, plot in enumerate(chart.plots):
        start, stop = left + number * share, left + (number + 1) * share - _GAP
        highest = plot.top or max(value or 0 for series in plot.series for value in series.values)
        if bars:
            frames.append({"plot": plot, "x": Scale(0, highest, start, stop)})
        else:
            x = Scale(float(plot.places[0]), float(plot.places[-1]), start, stop)
            y = Scale(0, highest, _TOP + chart.height, _TOP)
            frames.append({"plot": plot, "x": x, "y": y, "paths": _paths(plot, x, y, chart.kind)})
    legend = _legend(first, left, _TOP + chart.height + (16 if bars else 52))
    return str(
        fill(
            "chart.svg",
            chart=chart,
            frames=frames,
            legend=legend,
            width=_WIDTH,
            height=legend[-1][2] + 10 if legend else _TOP + chart.height + 40,
            top=_TOP,
            left=left,
            max_label=_MAX_LABEL,
            colour=colour,
            ink=INK,
            grid=GRID,
        )
    )


def _paths(plot: Plot, x: Scale, y: Scale, kind: str) -> list[str]:
    """A path for each series, broken where a value is missing."""
    paths = []
    for series in plot.series:
        moves, previous = [], None
        for place, value in zip(plot.places, series.values, strict=True):
            if value is not None and previous is None:
                moves.append(f"M{x(float(place))} {y(value)}h0")
            elif value is not None and kind != "steps":
                moves.append(f"L{x(float(place))} {y(value)}")
            elif value is not None and (value != previous or place == plot.places[-1]):
                moves.append(f"H{x(float(place))}V{y(value)}")
            previous = value
        paths.append("".join(moves))
    return paths


def _legend(plot: Plot, left: float, top: float) -> list[tuple[str, float, float]]:
    """The name and position of each series, in as many rows as they need."""
    entries, x, y = [], left, top
    for name in (series.name for series in plot.series if series.name):
        width = 32 + _CHARACTER * len(name)
        if x > left and x + width > _WIDTH:
            x, y = left, y + 18
        entries.append((name, x, y))
        x += width
    return entries
