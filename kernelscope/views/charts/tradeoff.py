"""Time against error, as an SVG picture. Errors have a logarithmic axis, with a place at each end for 0 and NaN."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from kernelscope.views.charts import GRID, INK, colour
from kernelscope.views.charts.svg import Scale
from kernelscope.views.markup import fill
from kernelscope.views.units import time_unit

_WIDTH, _HEIGHT = 720, 250
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 690, 30, 206
_END = 80  # pixels kept for each of the two special places
_MAX_TICKS, _MAX_LABELS, _MAX_LABEL = 9, 12, 36
_LINE, _CHARACTER = 13, 6.6


@dataclass(frozen=True)
class Point:
    """``spread`` is a share of ``seconds``."""

    label: str
    error: float
    seconds: float
    spread: float
    agrees: bool


def draw(points: Sequence[Point], axis: str) -> str:
    unit, size = time_unit(max(point.seconds for point in points))
    y = Scale(0, 1.1 * max(point.seconds * (1 + point.spread / 2) for point in points) / size, _BOTTOM, _TOP)
    powers = [math.log10(point.error) for point in points if 0 < point.error < math.inf]
    low, high = math.floor(min(powers, default=0) - 0.05), math.ceil(max(powers, default=0) + 0.05)
    x = Scale(low, high, _LEFT + _END, _RIGHT - _END)
    ends = {0: (_LEFT + 20, "none"), math.inf: (_RIGHT - 20, "NaN or ∞")}
    ticks = [(x(n), f"1e{n}") for n in range(low, high + 1, math.ceil((high - low + 1) / _MAX_TICKS)) if powers]
    ticks += [end for error, end in ends.items() if any(point.error == error for point in points)]
    marks, taken = [], list[tuple[float, float, float]]()
    for point in sorted(points, key=lambda point: point.seconds):
        across = ends[point.error][0] if point.error in ends else x(math.log10(point.error))
        time, reach = point.seconds / size, point.seconds / size * point.spread / 2
        text = point.label if len(point.label) <= _MAX_LABEL else f"{point.label[: _MAX_LABEL - 1]}…"
        marks.append(
            {
                "x": across,
                "y": y(time),
                "whisker": (y(max(time - reach, 0)), y(time + reach)),
                "colour": colour(0 if point.agrees else 7),
                "text": text,
                "label": _free_place(across, y(time), len(text) * _CHARACTER, taken),
            }
        )
    box = {"width": _WIDTH, "height": _HEIGHT, "left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM}
    return str(fill("tradeoff.svg", marks=marks, ticks=ticks, y=y, unit=unit, axis=axis, ink=INK, grid=GRID, **box))


def _free_place(
    x: float, y: float, width: float, taken: list[tuple[float, float, float]]
) -> tuple[float, float] | None:
    """Where a label can start without covering another, which is then ``taken``. A crowded point goes without."""
    start = x + 9 if x + 9 + width <= _WIDTH else x - 9 - width
    for line in (y + 4, y + 4 - _LINE, y + 4 + _LINE) if len(taken) < _MAX_LABELS else ():
        if all(abs(line - other) >= _LINE or start > right or start + width < left for left, right, other in taken):
            taken.append((start, start + width, line))
            return round(start, 1), round(line, 1)
    return None
