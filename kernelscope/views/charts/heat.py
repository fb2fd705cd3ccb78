"""Heat maps of a sweep over two axes, drawn by plotly and as SVG."""

import html
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markupsafe import Markup

from kernelscope.records.variants import Value
from kernelscope.results.kernel import KernelResult
from kernelscope.views.charts import INK
from kernelscope.views.charts.figure import MODEBAR
from kernelscope.views.markup import fill, picture_of
from kernelscope.views.overview import Overview

# A column, its title, the factor that it is shown with, and the colour of its greatest value.
_MEASURES = (
    ("throughput", "M items/s (model)", 1, (26, 156, 107)),
    ("occupancy", "Occupancy %", 100, (26, 156, 107)),
    ("vgprs", "VGPRs", 1, (59, 130, 214)),
    ("scratch_bytes", "Scratch bytes", 1, (232, 133, 58)),
    ("alu", "ALU", 1, (59, 130, 214)),
)
_MAX_COLUMNS, _MAX_ROWS, _MAX_STEPS = 4, 4, 24
_MAX_LABELLED = 6, 9  # cells across and up, beyond which their figures no longer fit in them
_FAINT, _STRONG = 0.1, 0.8
_WIDTH, _LEFT, _ABOVE, _BELOW = 960, 62, 24, 46
_CLEAR, _LABEL = "rgba(0,0,0,0)", "#1f2328"

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Tile:
    """One map. ``grid`` has a row for each value of the vertical axis; a build that failed is None."""

    title: str
    colour: Colour
    grid: tuple[tuple[float | None, ...], ...]

    @cached_property
    def extent(self) -> tuple[float, float]:
        values = [value for row in self.grid for value in row if value is not None]
        low, high = min(values, default=0), max(values, default=0)
        return low, high if high > low else low + 1

    def shade(self, value: float) -> str:
        """Opaque, so that one colour of label can be read on it in a light and in a dark theme."""
        low, high = self.extent
        strength = _FAINT + (_STRONG - _FAINT) * (value - low) / (high - low)
        return "#" + "".join(f"{round(255 - (255 - part) * strength):02x}" for part in self.colour)


@dataclass(frozen=True)
class HeatMaps:
    """A row of tiles for each kernel and device, under its name."""

    axes: tuple[str, str]
    across: tuple[str, ...]
    up: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Tile, ...]], ...]
    caption: str

    @property
    def description(self) -> str:
        return f"{', '.join(tile.title for tile in self.rows[0][1])} over {self.axes[0]} and {self.axes[1]}"

    @property
    def is_labelled(self) -> bool:
        return len(self.across) <= _MAX_LABELLED[0] and len(self.up) <= _MAX_LABELLED[1]

    @property
    def tile_height(self) -> int:
        return min(max(26 * len(self.up), 78), 190)


def heat_maps(overview: Overview) -> HeatMaps | None:
    """None unless two axes make a grid that reads better than lines or bars."""
    values: dict[str, dict[Value, None]] = {}
    for entry in overview.results.entries:
        for name, value in entry.variant.values:
            values.setdefault(name, {})[value] = None
    axes = sorted(values, key=lambda name: -len(values[name]))[:2]
    if len(axes) < 2 or not _suits_a_grid(*(list(values[name]) for name in axes)):
        return None
    across, up = (_steps(list(values[name])) for name in axes)
    groups: dict[str, dict[tuple[Value | None, ...], KernelResult]] = {}
    for result in overview.rows:
        variant = result.variant
        rest = [f"{name}={value}" for name, value in variant.without(*axes).values]
        name = " · ".join([f"{result.kernel} on {result.device}", *rest])
        groups.setdefault(name, {})[tuple(map(variant.get, axes))] = result
    built = [name for name, cells in groups.items() if any(result.ok for result in cells.values())]
    grids = {name: [[groups[name].get((x, y)) for x in across] for y in up] for name in built[:_MAX_ROWS]}
    drawn = [result for grid in grids.values() for row in grid for result in row if result]
    measures = [each for each in _MEASURES if any(result.figures[each[0]] for result in drawn)][:_MAX_COLUMNS]
    if not measures:
        return None
    rows = tuple((name, tuple(_tile(grid, *each) for each in measures)) for name, grid in grids.items())
    total = len(overview.rows)
    caption = f"{len(drawn):,} of {total:,} builds; stats has them all" if len(drawn) < total else ""
    return HeatMaps((axes[0], axes[1]), tuple(map(str, across)), tuple(map(str, up)), rows, caption)


def figure(maps: HeatMaps) -> dict[str, Any]:
    """What ``plotly.graph_objects.Figure`` takes."""
    pitch = maps.tile_height + _ABOVE + _BELOW + 16
    height = pitch * len(maps.rows)
    layout: dict[str, Any] = {
        "height": height + 10,
        "margin": {"l": _LEFT, "r": 30, "t": 10, "b": 0},
        "paper_bgcolor": _CLEAR,
        "plot_bgcolor": _CLEAR,
        "font": {"color": INK, "size": 12, "family": "system-ui, sans-serif"},
        "modebar": MODEBAR,
        "annotations": [_note(maps.caption, 1, 1) | {"xanchor": "right", "yanchor": "top"}],
    }
    traces: list[dict[str, Any]] = []
    plain = {"type": "category", "showgrid": False, "nticks": 9}
    for row, (name, tiles) in enumerate(maps.rows):
        top = 1 - (row * pitch + _ABOVE + 16) / height
        layout["annotations"].append(_note(f"<b>{_text(name)}</b>", 0, top + 19 / height))
        for column, tile in enumerate(tiles):
            suffix, left = str(len(traces) + 1) if traces else "", column / len(tiles)
            layout["annotations"].append(_note(_title(tile), left, top))
            x = {"domain": [left, left + 1 / len(tiles) - 0.02], "anchor": f"y{suffix}", "title": _axis(maps.axes[0])}
            y: dict[str, Any] = {"domain": [top - maps.tile_height / height, top], "anchor": f"x{suffix}"}
            y |= {"showticklabels": False} if column else {"title": _axis(maps.axes[1]), "automargin": True}
            layout |= {f"xaxis{suffix}": plain | x, f"yaxis{suffix}": plain | y}
            traces.append(_trace(maps, tile) | {"xaxis": f"x{suffix}", "yaxis": f"y{suffix}"})
    return {"data": traces, "layout": layout}


def picture(maps: HeatMaps) -> Markup:
    """An image element, which needs no plotly."""
    sizes = {"width": _WIDTH, "left": _LEFT, "above": _ABOVE + 16, "below": _BELOW}
    svg = fill("heat.svg", maps=maps, label_ink=_LABEL, title=_title, number=_number, ink=INK, **sizes)
    return picture_of(str(svg), maps.description, maps.caption)


def _suits_a_grid(longer: Sequence[Value], shorter: Sequence[Value]) -> bool:
    if len(shorter) == 2:  # two long lines say more than two strips
        return len(longer) <= 8 and not any(isinstance(value, str) for value in (*longer, *shorter))
    return len(shorter) > 2


def _steps(values: list[Value]) -> list[Value]:
    if not any(isinstance(value, str) for value in values):
        values = sorted(values)
    return values[:: math.ceil(len(values) / _MAX_STEPS)]


def _tile(grid: Sequence[Sequence[KernelResult | None]], column: str, title: str, factor: int, colour: Colour) -> Tile:
    def value(result: KernelResult | None) -> float | None:
        found = result.figures[column] if result else None
        return None if found is None else float(f"{found * factor:.5g}")

    return Tile(title, colour, tuple(tuple(map(value, row)) for row in grid))


def _trace(maps: HeatMaps, tile: Tile) -> dict[str, Any]:
    axes = [_text(name) for name in maps.axes]
    trace = {
        "type": "heatmap",
        "x": [_text(label) for label in maps.across],
        "y": [_text(label) for label in maps.up],
        "z": [list(row) for row in tile.grid],
        "zmin": tile.extent[0],
        "zmax": tile.extent[1],
        "colorscale": [[0, tile.shade(tile.extent[0])], [1, tile.shade(tile.extent[1])]],
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": f"{axes[0]}=%{{x}}, {axes[1]}=%{{y}}: %{{z}}<extra></extra>",
    }
    if maps.is_labelled:
        text = [["" if value is None else _number(value) for value in row] for row in tile.grid]
        trace |= {"text": text, "texttemplate": "%{text}", "textfont": {"size": 11, "color": _LABEL}}
    return trace | {"xgap": 1, "ygap": 1}


def _title(tile: Tile) -> str:
    values = [value for row in tile.grid for value in row if value is not None]
    ends = dict.fromkeys(map(_number, (min(values), max(values)))) if values else ["n/a"]
    return f"{tile.title}: {' to '.join(ends)}"


def _number(value: float) -> str:
    return f"{value / 1000:.0f}k" if value >= 10_000 else f"{value:.0f}" if value >= 10 else f"{value:.2g}"


def _note(text: str, x: float, y: float) -> dict[str, Any]:
    anchors = {"xref": "paper", "yref": "paper", "xanchor": "left", "yanchor": "bottom"}
    return {"text": text, "x": x, "y": y, "showarrow": False} | anchors


def _axis(name: str) -> dict[str, Any]:
    return {"text": _text(name), "standoff": 4}


def _text(text: str) -> str:
    return html.escape(text, quote=False)
