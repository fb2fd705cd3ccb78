"""Charts. One description is drawn twice: by plotly, and as SVG for wherever plotly is absent."""

from dataclasses import dataclass
from typing import Literal

# Mid-tones, which can be read on a light and on a dark ground.
PALETTE = ("#3b82d6", "#e8853a", "#1a9c6b", "#c9589f", "#8f6fe0", "#c4a21a", "#1599ad", "#e0524d", "#7a9a3c", "#858b94")
INK, GRID = "#838992", "rgba(131,137,146,0.25)"


@dataclass(frozen=True)
class Series:
    """A value, or None, for each of its plot's places."""

    name: str
    values: tuple[float | None, ...]


@dataclass(frozen=True)
class Plot:
    """``places`` are the labels of bars, or the positions along a line. ``dot`` marks one point."""

    title: str
    places: tuple[str | float, ...]
    series: tuple[Series, ...]
    axis: str = ""
    top: float | None = None
    dot: tuple[float, float] | None = None


@dataclass(frozen=True)
class Chart:
    """Plots side by side, with the same series in each."""

    kind: Literal["bars", "lines", "steps"]
    plots: tuple[Plot, ...]
    description: str
    caption: str = ""

    @property
    def height(self) -> int:
        """In pixels, of the plots alone."""
        first = self.plots[0]
        return len(first.places) * (14 * len(first.series) + 12) if self.kind == "bars" else 170


def colour(series: int) -> str:
    return PALETTE[series % len(PALETTE)]
