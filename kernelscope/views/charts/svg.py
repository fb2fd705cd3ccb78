"""A chart as an SVG picture. Plotly's own export needs a browser.

The picture has no fixed width: its plots stretch with the page, and its text keeps its size.
"""

from markupsafe import Markup

from kernelscope.views.charts import GRID, INK, Chart, Series, colour
from kernelscope.views.charts.labels import CHARACTER, brief
from kernelscope.views.charts.layout import BAR, LINE, NARROWEST, RIGHT, ChartLayout, PlacedPlot, bar_texts
from kernelscope.views.markup import fill, picture_of

WIDEST = 1100
_LEGEND_ROW = 18


def picture(chart: Chart) -> Markup:
    """An image element, which an untrusted notebook shows too."""
    return picture_of(draw(chart), chart.description, chart.caption, WIDEST)


def inner_width(margin: int) -> float:
    """The percentage of the page that lies between its margins. SVG cannot take pixels from a percentage."""
    return round(100 * (1 - (margin + RIGHT) / NARROWEST), 1)


def draw(chart: Chart) -> str:
    layout = ChartLayout(chart)
    legend = _legend(layout)
    return str(
        fill(
            "chart.svg",
            layout=layout,
            legend=legend,
            inner=inner_width(layout.margin),
            height=legend[-1][3] + 8 if legend else layout.height,
            path=lambda frame, series: _path(frame, series, chart.kind),
            bar_texts=bar_texts,
            brief=brief,
            bar=BAR,
            line=LINE,
            colour=colour,
            ink=INK,
            grid=GRID,
        )
    )


def _path(frame: PlacedPlot, series: Series, kind: str) -> str:
    """Broken where a value is missing."""
    moves, previous, x, y = [], None, frame.x, frame.y
    for place, value in zip(frame.plot.places, series.values, strict=True):
        if value is not None and previous is None:
            moves.append(f"M{x(float(place))} {y(value)}h.1")
        elif value is not None and kind != "steps":
            moves.append(f"L{x(float(place))} {y(value)}")
        elif value is not None and (value != previous or place == frame.plot.places[-1]):
            moves.append(f"H{x(float(place))}V{y(value)}")
        previous = value
    return "".join(moves)


def _legend(layout: ChartLayout) -> list[tuple[str, str, int, int]]:
    """The name, colour and position of each series, in as many rows as they need."""
    entries, x, y = [], 0, layout.height + 6
    for name, text in layout.legend.items():
        width = 28 + CHARACTER * len(text)
        if x and x + width > NARROWEST - layout.margin:
            x, y = 0, y + _LEGEND_ROW
        entries.append((text, layout.colours[name], x, y))
        x += width
    return entries
