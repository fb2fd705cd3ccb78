"""A kernel under its card's roofline, as an SVG picture with logarithmic axes."""

import math

from kernelscope.views.charts import GRID, INK, colour
from kernelscope.views.charts.scales import Scale
from kernelscope.views.markup import fill

_WIDTH, _HEIGHT = 440, 230
_LEFT, _RIGHT, _TOP, _BOTTOM = 58, 418, 30, 188
_GIGA = 9


def draw(peak: float, bandwidth: float, intensity: float | None, speed: float) -> str:
    """Speeds are operations a second. ``intensity`` is operations a byte; None if no byte leaves the caches."""
    roof, slope, height = (math.log10(each) - _GIGA for each in (peak, bandwidth, speed))
    ridge = roof - slope
    across = math.ceil(ridge) + 1.8 if intensity is None else math.log10(intensity)
    left, right = math.floor(min(across, ridge - 1) - 0.2), math.ceil(max(across, ridge + 1) + 0.1)
    low, high = math.floor(min(height - 0.1, slope + left)), max(roof, height) + 0.45
    x, y = Scale(left, right, _LEFT, _RIGHT), Scale(low, high, _BOTTOM, _TOP)
    return str(
        fill(
            "roofline.svg",
            roof=[(x(left), y(slope + left)), (x(ridge), y(roof)), (x(right), y(roof))],
            dot=(x(across), y(height)),
            above=y(min(roof, slope + across)),
            share=10 ** (height - min(roof, slope + across)),
            is_cached=intensity is None,
            columns=[(x(power), _label(power)) for power in range(left, right + 1, 1 + (right - left) // 8)],
            rows=[(y(power), _label(power)) for power in range(low, math.floor(high) + 1, 1 + int(high - low) // 7)],
            peak=peak / 10**_GIGA,
            bandwidth=bandwidth / 10**_GIGA,
            box={"width": _WIDTH, "height": _HEIGHT, "left": _LEFT, "right": _RIGHT, "top": _TOP, "bottom": _BOTTOM},
            ink=INK,
            grid=GRID,
            colour=colour,
        )
    )


def _label(power: int) -> str:
    return f"{10.0**power:,g}" if -3 <= power <= 5 else f"1e{power}"
