"""Time against error, as an SVG picture. Errors have a logarithmic axis, with a place at each end for 0 and NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from kernelscope.views.charts import GRID, INK, colour
from kernelscope.views.charts.labels import CHARACTER, brief, fitted
from kernelscope.views.charts.layout import NARROWEST, RIGHT
from kernelscope.views.charts.scales import Scale
from kernelscope.views.charts.svg import inner_width
from kernelscope.views.markup import fill, picture_of
from kernelscope.views.units import time_unit

_WIDEST, _LEFT, _TOP, _HEIGHT = 760, 44, 44, 170
_ROOM = NARROWEST - _LEFT - RIGHT
_END = 22  # the percentage kept for each of the two special places
_MAX_TICKS, _MAX_LABELS = 5, 12
_LINE = 14


@dataclass(frozen=True)
class Point:
    """``spread`` is a share of ``seconds``. The baseline that others were held against has no ``error``."""

    label: str
    error: float | None
    seconds: float
    spread: float
    agrees: bool


def picture(points: Sequence[Point], axis: str) -> Markup:
    return picture_of(draw(points, axis), "The time of each variant against its error", widest=_WIDEST)


def draw(points: Sequence[Point], axis: str) -> str:
    unit, size = time_unit(max(point.seconds for point in points))
    y = Scale(0, 1.15 * max(point.seconds * (1 + point.spread / 2) for point in points) / size, _HEIGHT, 0)
    powers = [math.log10(point.error) for point in points if point.error and point.error < math.inf]
    low, high = math.floor(min(powers, default=0) - 0.05), math.ceil(max(powers, default=0) + 0.05)
    x = Scale(low, high, _END, 100 - _END)
    ends = {0: (4.0, "none"), math.inf: (96.0, "NaN or ∞")}
    ticks = [(x(n), f"1e{n}") for n in range(low, high + 1, math.ceil((high - low + 1) / _MAX_TICKS)) if powers]
    ticks += [end for error, end in ends.items() if any(point.error == error for point in points)]
    marks, levels, taken = [], [], list[tuple[float, float, float]]()
    labelled = zip(points, fitted([point.label for point in points], _ROOM / 2), strict=True)
    for point, text in sorted(labelled, key=lambda pair: (pair[0].error is not None, pair[0].seconds)):
        time, reach = point.seconds / size, point.seconds / size * point.spread / 2
        if point.error is None:
            levels.append((y(time), text := f"baseline: {text}"))
            taken.append((0, len(text) * CHARACTER, y(time) - 5))
            continue
        across = ends[point.error][0] if point.error in ends else x(math.log10(point.error))
        marks.append(
            {
                "x": across,
                "y": y(time),
                "whisker": (y(max(time - reach, 0)), y(time + reach)),
                "colour": colour(0 if point.agrees else 7),
                "text": text,
                "line": _free_line(across, y(time), len(text) * CHARACTER, taken),
            }
        )
    box = {"left": _LEFT, "top": _TOP, "height": _HEIGHT, "inner": inner_width(_LEFT)}
    words = {"unit": unit, "axis": axis, "brief": brief}
    return str(fill("tradeoff.svg", marks=marks, levels=levels, ticks=ticks, y=y, ink=INK, grid=GRID, **words, **box))


def _free_line(x: float, y: float, width: float, taken: list[tuple[float, float, float]]) -> float | None:
    """Where a label, which points to the middle, covers no other. That is then ``taken``. A crowded one has none."""
    start = x / 100 * _ROOM + (9 if x <= 50 else -9 - width)
    for line in (y + 4, y + 4 + _LINE, y + 4 - _LINE) if len(taken) < _MAX_LABELS else ():
        if all(abs(line - other) >= _LINE or start > right or start + width < left for left, right, other in taken):
            taken.append((start, start + width, line))
            return round(line, 1)
    return None
