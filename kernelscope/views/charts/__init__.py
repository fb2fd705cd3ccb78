"""Charts. One description is drawn twice: by plotly, and as SVG for wherever plotly is absent."""

from dataclasses import dataclass
from typing import Literal

# Mid-tones, which can be read on a light and on a dark ground.
PALETTE = ("#3b82d6", "#e8853a", "#1a9c6b", "#c9589f", "#8f6fe0", "#c4a21a", "#1599ad", "#e0524d", "#7a9a3c", "#858b94")
INK, GRID = "#838992", "rgba(131,137,146,0.25)"


@dataclass(frozen=True)
class Series:
    """A value, or None, for each of its plot's places. Series of one name have one colour."""

    name: str
    values: tuple[float | None, ...]
    guesses: frozenset[int] = frozenset()
    """The positions of the values that rest on assumed loop trips."""


@dataclass(frozen=True)
class Plot:
    """``places`` are the labels of bars, or the positions along a line. ``dot`` marks one point."""

    title: str
    places: tuple[str | float, ...]
    series: tuple[Series, ...]
    axis: str = ""
    top: float | None = None
    dot: tuple[float, float] | None = None
    subtitle: str = ""


@dataclass(frozen=True)
class Chart:
    """Plots in rows. Neighbours share a row if they have as many series, and for bars the same places."""

    kind: Literal["bars", "lines", "steps"]
    plots: tuple[Plot, ...]
    description: str
    caption: str = ""


def colour(series: int) -> str:
    return PALETTE[series % len(PALETTE)]
