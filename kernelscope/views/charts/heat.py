"""Heat maps of a sweep over two axes, drawn by plotly and as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from markupsafe import Markup

from kernelscope.records.variants import Value
from kernelscope.results.kernel import KernelResult
from kernelscope.views.charts import INK
from kernelscope.views.charts.figure import AXIS_TITLE, Json, Sheet, escaped
from kernelscope.views.charts.labels import CHARACTER, GUESS, brief, fitted
from kernelscope.views.charts.layout import LINE, MAX_COLUMNS, NARROWEST, RIGHT, Columns
from kernelscope.views.charts.measures import Measure, caption, causes, speed
from kernelscope.views.charts.svg import WIDEST, inner_width
from kernelscope.views.markup import fill, picture_of
from kernelscope.views.overview import Overview

Grid = Sequence[Sequence[KernelResult | None]]

_GREEN, _BLUE, _ORANGE = (26, 156, 107), (59, 130, 214), (232, 133, 58)
_COLOURS = {"scratch_bytes": _ORANGE, "vgprs": _BLUE, "alu": _BLUE}
_MAX_GROUPS, _MAX_STEPS = 4, 24
_FAINT, _STRONG, _STOPS = 0.06, 0.8, 5
_GAP, _ABOVE, _BELOW = 12, 2 * LINE + 6, 2 * LINE + 16
_MAX_SIDE = 10 * CHARACTER  # pixels of a label at the left
_FIGURE = 27, 16  # the pixels of a cell that has room for its figure
_LABEL = "#1f2328"
_AXIS = {"type": "category", "showgrid": False, "ticks": "", "tickangle": 0, "title": AXIS_TITLE}


@dataclass(frozen=True)
class Tile:
    """One map. ``grid`` has a row for each value of the vertical axis; a build that failed is None.

    ``strongest`` is the value that gets the full colour. The scale starts at 0, or for a time at no speed at all, so
    values that are nearly the same look so.
    """

    measure: Measure
    grid: tuple[tuple[float | None, ...], ...]
    strongest: float
    is_guess: bool

    @property
    def title(self) -> str:
        return f"{GUESS} " * self.is_guess + self.measure.title

    @cached_property
    def extent(self) -> tuple[float, float]:
        values = [value for row in self.grid for value in row if value is not None]
        return min(values), max(values)

    @property
    def subtitle(self) -> str:
        return " to ".join(dict.fromkeys(map(brief, self.extent))) + "%" * (self.measure.unit == "%")

    def shade(self, value: float) -> str:
        """Opaque, so that one colour of label can be read on it in a light and in a dark theme."""
        share = self.strongest / value if self.measure.is_time else value / self.strongest
        strength = _FAINT + (_STRONG - _FAINT) * min(share, 1)
        parts = _COLOURS.get(self.measure.column, _GREEN)
        return "#" + "".join(f"{round(255 - (255 - part) * strength):02x}" for part in parts)


@dataclass(frozen=True)
class Strip:
    """Tiles beside each other. The first strip of a kernel and device has their name above it."""

    name: str
    tiles: Sequence[Tile]
    top: int


@dataclass(frozen=True)
class HeatMaps:
    """The tiles of each kernel and device, under their name."""

    axes: tuple[str, str]
    across: tuple[str, ...]
    up: tuple[str, ...]
    rows: tuple[tuple[str, tuple[Tile, ...]], ...]
    caption: str

    @property
    def description(self) -> str:
        return f"{', '.join(tile.title for tile in self.rows[0][1])} over {self.axes[0]} and {self.axes[1]}"

    @property
    def tile_height(self) -> int:
        return min(max(24 * len(self.up), 72), 180)

    @cached_property
    def margin(self) -> int:
        return LINE + 14 + CHARACTER * max(map(len, fitted(self.up, _MAX_SIDE)))

    @cached_property
    def columns(self) -> Columns:
        """Fewer, if the figures then fit in their cells. Words along the bottom must all be shown."""
        most = max(len(tiles) for _, tiles in self.rows)
        choices = [Columns(min(count, most), self.margin, _GAP) for count in (MAX_COLUMNS, 2)]
        if self._has_words:
            needed = len(self.across) * (CHARACTER * max(map(len, self.across)) + 4)
            choices = [each for each in choices if each.room >= needed] or [Columns(1, self.margin, _GAP)]
        return next(filter(self._has_room, choices), choices[0])

    @property
    def is_labelled(self) -> bool:
        return self._has_room(self.columns)

    @cached_property
    def strips(self) -> list[Strip]:
        names = fitted([name for name, _ in self.rows], (NARROWEST - self.margin - RIGHT) * 0.9)
        strips, top = [], 0
        for name, (_, tiles) in zip(names, self.rows, strict=True):
            top += LINE + 6
            for start in range(0, len(tiles), self.columns.count):
                strips.append(Strip("" if start else name, tiles[start : start + self.columns.count], top + _ABOVE))
                top += _ABOVE + self.tile_height + _BELOW
        return strips

    @property
    def height(self) -> int:
        return self.strips[-1].top + self.tile_height + _BELOW

    @cached_property
    def ticks(self) -> tuple[list[tuple[int, str]], list[tuple[int, str]]]:
        """The labels that there is room for, across and up, with their positions."""
        cell = self.columns.room / len(self.across)
        step = 1 if self._has_words else math.ceil((CHARACTER * max(map(len, self.across)) + 4) / cell)
        across = list(enumerate(fitted(self.across, step * cell)))[::step]
        return across, list(enumerate(fitted(self.up, _MAX_SIDE)))[:: math.ceil(LINE * len(self.up) / self.tile_height)]

    @property
    def axis_titles(self) -> tuple[str, str]:
        return fitted(self.axes[:1], self.columns.room + _GAP)[0], fitted(self.axes[1:], self.tile_height + _BELOW)[0]

    @property
    def _has_words(self) -> bool:
        return not all(label.lstrip("-")[:1].isdecimal() for label in self.across)

    def _has_room(self, columns: Columns) -> bool:
        return columns.room / len(self.across) >= _FIGURE[0] and self.tile_height / len(self.up) >= _FIGURE[1]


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
    built = [result for result in overview.rows if result.ok]
    for result in built:
        variant = result.variant
        rest = [f"{name}={value}" for name, value in variant.without(*axes).values]
        name = " · ".join([f"{result.kernel} on {result.device}", *rest])
        groups.setdefault(name, {})[tuple(map(variant.get, axes))] = result
    grids = {name: [[groups[name].get((x, y)) for x in across] for y in up] for name in list(groups)[:_MAX_GROUPS]}
    rows = tuple((name, tiles) for name, grid in grids.items() if (tiles := _tiles(grid)))
    if not rows:
        return None
    drawn = [result for grid in grids.values() for result in _results(grid)]
    note = caption(list(filter(None, [speed(drawn)])), drawn, len(built), "Deeper green")
    return HeatMaps((axes[0], axes[1]), tuple(map(str, across)), tuple(map(str, up)), rows, note)


def figure(maps: HeatMaps) -> Json:
    """What ``plotly.graph_objects.Figure`` takes."""
    x, y = (
        _AXIS | {"tickvals": [escaped(labels[at]) for at, _ in ticks], "ticktext": [escaped(x) for _, x in ticks]}
        for labels, ticks in zip((maps.across, maps.up), maps.ticks, strict=True)
    )
    titles = [{"title": {"text": escaped(title)}} for title in maps.axis_titles]
    sheet = Sheet(maps.height, maps.margin, maps.caption, {"xaxis": x, "yaxis": y})
    for strip in maps.strips:
        if strip.name:
            sheet.write([strip.name], "", 0, strip.top - _ABOVE - 2)
        for column, tile in enumerate(strip.tiles):
            span, side = maps.columns.span(column), {"showticklabels": False} if column else titles[1]
            sheet.write([tile.title], tile.subtitle, span[0], strip.top - 2)
            sheet.traces.append(_trace(maps, tile) | sheet.add_axes(span, strip.top, maps.tile_height, titles[0], side))
    return sheet.figure


def picture(maps: HeatMaps) -> Markup:
    """An image element, which needs no plotly."""
    svg = fill("heat.svg", maps=maps, inner=inner_width(maps.margin), label_ink=_LABEL, number=_number, ink=INK)
    return picture_of(str(svg), maps.description, maps.caption, WIDEST)


def _suits_a_grid(longer: Sequence[Value], shorter: Sequence[Value]) -> bool:
    if len(shorter) == 2:  # two long lines say more than two strips
        return len(longer) <= 8 and not any(isinstance(value, str) for value in (*longer, *shorter))
    return len(shorter) > 2


def _steps(values: list[Value]) -> list[Value]:
    if not any(isinstance(value, str) for value in values):
        values = sorted(values)
    return values[:: math.ceil(len(values) / _MAX_STEPS)]


def _results(grid: Grid) -> list[KernelResult]:
    return [result for row in grid for result in row if result]


def _tiles(grid: Grid) -> tuple[Tile, ...]:
    results, tiles = _results(grid), []
    for measure in [*filter(None, [speed(results)]), *causes([results])][:MAX_COLUMNS]:
        known = [value for value in map(measure.value, results) if value is not None]
        strongest = measure.top or (min(known) if measure.is_time else max(known))
        values = tuple(tuple(map(measure.value, row)) for row in grid)
        tiles.append(Tile(measure, values, strongest, any(map(measure.is_guess, results))))
    return tuple(tiles)


def _trace(maps: HeatMaps, tile: Tile) -> Json:
    axes, (low, high) = [escaped(name) for name in maps.axes], tile.extent
    high = high if high > low else 2 * low
    # A time's colour is not linear in it.
    stops = [low * (high / low) ** (n / _STOPS) for n in range(1, _STOPS)] if tile.measure.is_time else []
    trace: Json = {
        "type": "heatmap",
        "x": [escaped(label) for label in maps.across],
        "y": [escaped(label) for label in maps.up],
        "z": [list(row) for row in tile.grid],
        "zmin": low,
        "zmax": high,
        "colorscale": [[round((value - low) / (high - low), 5), tile.shade(value)] for value in (low, *stops, high)],
        "showscale": False,
        "hoverongaps": False,
        "hovertemplate": f"{axes[0]}=%{{x}}, {axes[1]}=%{{y}}: {GUESS * tile.is_guess}%{{z}}<extra></extra>",
    }
    if maps.is_labelled:
        text = [["" if value is None else _number(value) for value in row] for row in tile.grid]
        trace |= {"text": text, "texttemplate": "%{text}", "textfont": {"size": 10, "color": _LABEL}}
    return trace | {"xgap": 1, "ygap": 1}


def _number(value: float) -> str:
    """At most four characters, for all but the smallest."""
    return text if len(text := brief(value)) <= 4 else brief(float(f"{value:.2g}"))
