"""A chart as a plotly figure. It is plain data: plotly's own classes take longer to load than a build takes."""

import html
import math
from collections.abc import Sequence
from typing import Any

from kernelscope.views.charts import GRID, INK, Chart, Series, colour
from kernelscope.views.charts.labels import CHARACTER, GUESS, brief, wrapped
from kernelscope.views.charts.layout import BAR, FEW_PLACES, LINE, NARROWEST, RIGHT, ChartLayout, PlacedPlot, bar_texts

MIME_TYPE = "application/vnd.plotly.v1+json"
CONFIG = {"displaylogo": False, "showSendToCloud": False}
AXIS_TITLE = {"standoff": 4, "font": {"size": 12}}

Json = dict[str, Any]

_CLEAR = "rgba(0,0,0,0)"
_MODEBAR = {
    "bgcolor": _CLEAR,
    "color": INK,
    "activecolor": colour(0),
    "orientation": "v",
    "remove": ["zoom", "pan", "select", "lasso", "zoomin", "zoomout", "autoscale"],
}
"""Few enough buttons to fit in the margin. Dragging still zooms."""
_NOTE = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom", "align": "left", "showarrow": False}
_LEGEND_ROW, _LEGEND_KEY = 21, 46
_BARS = {
    "xaxis": {"showgrid": False, "showticklabels": False, "zeroline": False},
    "yaxis": {"type": "category", "showgrid": False},
}
_LINES = {
    "xaxis": {"gridcolor": GRID, "zeroline": False, "tickangle": 0, "title": AXIS_TITLE},
    "yaxis": {"gridcolor": GRID, "zerolinecolor": GRID},
}
_BAR = {"textposition": "outside", "textfont": {"size": 11}, "constraintext": "none", "cliponaxis": False}


class Sheet:
    """A figure that is laid out in pixels from its top. ``axes`` has the defaults of all its axes."""

    def __init__(self, height: int, margin: int, caption: str, axes: Json, footer: int = 0) -> None:
        lines = wrapped(caption, (NARROWEST - margin) * 12 / 11)
        self._height = height + footer + LINE * len(lines)
        self.traces: list[Json] = []
        self.layout: Json = {
            "height": self._height + 8,
            "margin": {"l": margin, "r": RIGHT, "t": 4, "b": 4, "autoexpand": False},
            "paper_bgcolor": _CLEAR,
            "plot_bgcolor": _CLEAR,
            "font": {"color": INK, "size": 12, "family": "system-ui, sans-serif"},
            "modebar": _MODEBAR,
            "template": {"layout": axes | {"annotationdefaults": _NOTE}},
            "annotations": [{"text": joined(lines), "x": 0, "y": 0, "font": {"size": 11}}] * bool(lines),
        }
        self._plots = 0

    def share(self, pixels: float) -> float:
        return round(1 - pixels / self._height, 4)

    def write(self, bold: Sequence[str], plain: str, left: float, bottom: float) -> None:
        lines = [f"<b>{joined(bold)}</b>"] * bool(bold) + [escaped(plain)] * bool(plain)
        self.layout["annotations"].append({"text": "<br>".join(lines), "x": left, "y": self.share(bottom)})

    def add_axes(self, span: tuple[float, float], top: int, height: int, x: Json, y: Json) -> Json:
        """Returns what puts a trace on them."""
        self._plots += 1
        suffix = str(self._plots) if self._plots > 1 else ""
        self.layout[f"xaxis{suffix}"] = x | {"domain": span, "anchor": f"y{suffix}"}
        up = self.share(top + height), self.share(top)
        self.layout[f"yaxis{suffix}"] = y | {"domain": up, "anchor": f"x{suffix}"}
        return {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"}

    @property
    def figure(self) -> Json:
        return {"data": self.traces, "layout": self.layout}


def figure(chart: Chart) -> Json:
    """What ``plotly.graph_objects.Figure`` takes."""
    layout = ChartLayout(chart)
    sheet = Sheet(layout.height, layout.margin, chart.caption, _BARS if layout.is_bars else _LINES, _legend(layout))
    legend = {"orientation": "h", "x": 0, "y": sheet.share(layout.height - 8), "yanchor": "top", "traceorder": "normal"}
    sheet.layout |= {"showlegend": bool(layout.legend), "legend": legend | {"maxheight": 400}, "barmode": "overlay"}
    sheet.layout["template"]["data"] = {"bar": [_BAR]} if layout.is_bars else {}
    unlisted = set(layout.legend)
    for frame in layout.frames:
        sheet.write(frame.title, frame.subtitle, frame.span[0], frame.top - 4)
        axes = _bar_axes(frame, layout) if layout.is_bars else _line_axes(frame)
        where = sheet.add_axes(frame.span, frame.top, frame.height, *axes)
        for lane, series in enumerate(frame.plot.series):
            name = escaped(layout.legend.get(series.name, series.name))
            key = {"name": name, "legendgroup": name, "showlegend": series.name in unlisted}
            shape = _bars(frame, series, lane, layout) if layout.is_bars else _line(frame, series, chart.kind)
            sheet.traces.append(key | shape | where | {"marker": {"color": layout.colours[series.name]}})
            unlisted.discard(series.name)
    return sheet.figure


def escaped(text: str) -> str:
    """Plotly reads tags in any label."""
    return html.escape(text, quote=False)


def joined(lines: Sequence[str]) -> str:
    return "<br>".join(map(escaped, lines))


def _legend(layout: ChartLayout) -> int:
    """Its height. Plotly gives each entry the width of the longest, once they need several rows."""
    widest = _LEGEND_KEY + CHARACTER * max(map(len, layout.legend.values()), default=0)
    return _LEGEND_ROW * math.ceil(len(layout.legend) / max((NARROWEST - layout.margin - RIGHT) // widest, 1))


def _bar_axes(frame: PlacedPlot, layout: ChartLayout) -> tuple[Json, Json]:
    """A place's tick is at the top of its bars if its label stands above them, and else at their middle."""
    first = -layout.above / layout.pitch(frame.plot) if layout.above else -0.5
    y: Json = {"range": [round(len(frame.plot.places) + first, 3), round(first, 3)]}
    if not frame.ticks:
        y["showticklabels"] = False
    elif layout.above:
        y |= {"ticklabelposition": "inside top", "ticklabeloverflow": "allow", "tickfont": {"color": INK}}
        y |= {"tickvals": [at for at, _ in frame.ticks], "ticktext": [escaped(text) for _, text in frame.ticks]}
    else:
        y |= {"dtick": 1, "ticklabelstandoff": 6}
    return {"range": [0, frame.x.high]}, y


def _line_axes(frame: PlacedPlot) -> tuple[Json, Json]:
    x: Json = {"title": {"text": joined(frame.axis)}}
    if frame.x.is_log or len(frame.plot.places) <= FEW_PLACES:
        x |= {"tickvals": [at for at, _ in frame.ticks], "ticktext": [text for _, text in frame.ticks]}
    if frame.x.is_log:
        x["type"] = "log"
    if not frame.y.is_log:
        return x, {
            "range": [round(-0.04 * frame.y.high, 6), round(frame.y.high, 6)],
            "tickformat": "~s" if frame.y.high >= 10_000 else "",
        }
    ticks, extent = frame.y.ticks(5), [round(math.log10(each), 3) for each in (frame.y.low, frame.y.high)]
    return x, {"type": "log", "range": extent, "tickvals": ticks, "ticktext": list(map(brief, ticks))}


def _bars(frame: PlacedPlot, series: Series, lane: int, layout: ChartLayout) -> Json:
    pitch = layout.pitch(frame.plot)
    return {
        "type": "bar",
        "orientation": "h",
        "x": list(series.values),
        "y": [escaped(str(place)) for place in frame.plot.places],
        "text": bar_texts(series),
        "width": round((BAR - 1) / pitch, 3),
        "offset": round(BAR * (lane - (0 if layout.above else len(frame.plot.series) / 2)) / pitch, 3),
    }


def _line(frame: PlacedPlot, series: Series, kind: str) -> Json:
    line = {"shape": "hv"} if kind == "steps" else {}
    trace: Json = {
        "type": "scatter",
        "mode": "lines+markers" if len(frame.plot.places) <= 24 else "lines",
        "x": list(frame.plot.places),
        "y": list(series.values),
    }
    if series.guesses:
        line["dash"], trace["hovertemplate"] = "dot", f"%{{x}}: {GUESS}%{{y}}"
    return trace | {"line": line} if line else trace
