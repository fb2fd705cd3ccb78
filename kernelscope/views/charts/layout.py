"""Where the parts of a chart go, for plotly and for SVG alike.

A saved output cannot know its width. So heights are pixels, widths are shares, and all text fits the narrowest page.
"""

import itertools
import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from kernelscope.views.charts import Chart, Plot, Series, colour
from kernelscope.views.charts.labels import CHARACTER, GUESS, brief, fitted, number, wrapped
from kernelscope.views.charts.scales import Scale

Item = TypeVar("Item")

NARROWEST = 440
"""The pixels of a JupyterLab output in a window of 600."""
RIGHT, LINE, BAR = 24, 15, 14
MAX_COLUMNS = 3
FEW_PLACES = 12
_TICKS = 44  # pixels to the left of a plot of lines
_BAR_GAP, _ROW_GAP = 14, 14
_FIRST_HEIGHT, _LATER_HEIGHT = 160, 100
_MAX_BESIDE = 12  # characters of a label that stands beside its bars, and not above them
_FLAT = 20  # the ratio at which a value is lost on the floor of a linear axis
_BOLD = 1.12


@dataclass(frozen=True)
class Columns:
    """Equal columns between the margins of a page. ``gap`` is in pixels at the narrowest."""

    count: int
    margin: int
    gap: int

    @property
    def room(self) -> float:
        """The least pixels of one."""
        return (NARROWEST - self.margin - RIGHT + self.gap) / self.count - self.gap

    def span(self, column: int) -> tuple[float, float]:
        """As shares of what lies between the margins."""
        whole, left = NARROWEST - self.margin - RIGHT, column * (self.room + self.gap)
        return round(left / whole, 3), round((left + self.room) / whole, 3)


@dataclass(frozen=True)
class PlacedPlot:
    """One plot in its place. ``x`` gives percentages of its width, and ``y`` pixels below its top."""

    plot: Plot
    span: tuple[float, float]
    top: int
    height: int
    title: Sequence[str]
    subtitle: str
    x: Scale
    y: Scale
    ticks: Sequence[tuple[float, str]] = ()
    """Along the places. Of bars, only the first plot in a row has them, by position."""
    axis: Sequence[str] = ()


class ChartLayout:
    def __init__(self, chart: Chart) -> None:
        self.is_bars = chart.kind == "bars"
        longest = max(len(str(place)) for plot in chart.plots for place in plot.places) if self.is_bars else 0
        self.above = LINE + 2 if longest > _MAX_BESIDE else 0
        """The pixels of a label that stands above its bars."""
        self.margin = (
            _TICKS if not self.is_bars else 4 if self.above else 12 + (CHARACTER + 1) * longest
        )  # macros are capitals
        names = list(dict.fromkeys(series.name for plot in chart.plots for series in plot.series))
        self.colours = {name: colour(place) for place, name in enumerate(names)}
        named = [name for name in names if name and any(len(plot.series) > 1 for plot in chart.plots)]
        self.legend = dict(zip(named, fitted(named, NARROWEST - self.margin - 3 * RIGHT), strict=True))
        self.frames: list[PlacedPlot] = []
        self.height = 0
        """Of the plots, with their titles and axes."""
        alike = itertools.groupby(chart.plots, lambda plot: (len(plot.series), self.is_bars and plot.places))
        for run, (_, plots) in enumerate(alike):
            for place, row in enumerate(in_rows(list(plots), MAX_COLUMNS)):
                is_first = not run and (not place or row[0].title == chart.plots[0].title)
                self._add_row(row, _FIRST_HEIGHT if is_first else _LATER_HEIGHT)

    def pitch(self, plot: Plot) -> int:
        """The pixels from one group of bars to the next."""
        return self.above + BAR * len(plot.series) + 6

    def _add_row(self, row: Sequence[Plot], line_height: int) -> None:
        columns = Columns(len(row), self.margin, _BAR_GAP if self.is_bars else _TICKS)
        room = columns.room + min(columns.gap, RIGHT) - 4
        titles = [wrapped(_title(plot), room / _BOLD) for plot in row]
        is_log = [not self.is_bars and _up(plot, line_height).is_log for plot in row]
        notes = (filter(None, [plot.subtitle, "log" * log]) for plot, log in zip(row, is_log, strict=True))
        subtitles = fitted([", ".join(words) for words in notes], room)
        axes = [wrapped(plot.axis, room) * (not self.is_bars) for plot in row]
        top = self.height + LINE * (max(map(len, titles)) + any(subtitles)) + 8
        height = self.pitch(row[0]) * len(row[0].places) if self.is_bars else line_height
        for column, plot in enumerate(row):
            if self.is_bars:
                x, y = _along_bars(plot, columns.room), Scale(0, len(plot.places), 0, height)
                ticks = list[tuple[float, str]](() if column else enumerate(self._bar_labels(plot)))
            else:
                x, y = _across(plot), _up(plot, height)
                ticks = _ticks(plot, x, columns.room)
            heads = titles[column], subtitles[column]
            self.frames.append(PlacedPlot(plot, columns.span(column), top, height, *heads, x, y, ticks, axes[column]))
        self.height = top + height + (0 if self.is_bars else LINE * (1 + max(map(len, axes))) + 6) + _ROW_GAP

    def _bar_labels(self, plot: Plot) -> list[str]:
        return fitted([str(place) for place in plot.places], NARROWEST - self.margin - RIGHT)


def in_rows(items: Sequence[Item], most: int) -> list[Sequence[Item]]:
    """As few rows as can be, and as even. The first are the shorter."""
    rows = math.ceil(len(items) / most)
    return [items[len(items) * row // rows : len(items) * (row + 1) // rows] for row in range(rows)]


def bar_texts(series: Series) -> list[str]:
    return ["" if x is None else GUESS * (at in series.guesses) + number(x) for at, x in enumerate(series.values)]


def _title(plot: Plot) -> str:
    is_unmarked = any(series.guesses for series in plot.series) and GUESS not in plot.title
    return f"{GUESS} " * is_unmarked + plot.title


def _values(plot: Plot) -> list[list[float]]:
    return [known for series in plot.series if (known := [x for x in series.values if x is not None])] or [[0]]


def _along_bars(plot: Plot, room: float) -> Scale:
    """It leaves room for the figure after the longest bar."""
    text = 4 + CHARACTER * max(len(each) for series in plot.series for each in bar_texts(series))
    longest = plot.top or max(map(max, _values(plot))) or 1
    return Scale(0, float(f"{longest / max(1 - text / room, 0.3):.4g}"))


def _across(plot: Plot) -> Scale:
    """Logarithmic for values that double, most of which would crowd at the left."""
    places = [float(place) for place in plot.places]
    low, high = places[0], places[-1]
    return Scale(low, high, is_log=0 < low < high and statistics.median(places) <= high / 4)


def _up(plot: Plot, height: int) -> Scale:
    """Logarithmic if the high values would hide a cliff among the low ones."""
    values = _values(plot)
    low, high = min(map(min, values)), max(map(max, values))
    if not plot.top and low > 0 and high > _FLAT * low:
        return Scale(low / 1.3, high * 1.3, height, 0, is_log=True)
    return Scale(0, (plot.top or high or 1) * 1.05, height, 0)


def _ticks(plot: Plot, x: Scale, room: float) -> list[tuple[float, str]]:
    """At the places themselves if they are few, or else at round values."""
    widest = CHARACTER * max(len(brief(float(place))) for place in plot.places) + 6
    if len(plot.places) > FEW_PLACES:
        return [(tick, brief(tick)) for tick in x.ticks(max(int(room / widest), 2))]
    ticks: list[float] = []
    for place in map(float, plot.places):
        if not ticks or (x(place) - x(ticks[-1])) / 100 * room >= widest:
            ticks.append(place)
    return [(tick, f"{tick:g}" if abs(tick) < 10_000 else brief(tick)) for tick in ticks]
