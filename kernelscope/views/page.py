"""A report as blocks."""

import traceback
from collections.abc import Callable, Sequence
from functools import partial
from typing import Protocol

from kernelscope.errors import KernelscopeError
from kernelscope.views.document.blocks import Block, Code, Drawing
from kernelscope.views.document.html import as_file
from kernelscope.views.markup import fault
from kernelscope.views.overview import Overview
from kernelscope.views.panels import (
    assumptions,
    chart,
    explorer,
    faults,
    findings,
    messages,
    profiles,
    sizes,
    stamp,
    statistics,
    studies,
    summary,
    translation,
    tuning,
)


class Panel(Protocol):
    """A module that gives one part of the page, which must be bounded in size."""

    def blocks(self, overview: Overview) -> Sequence[Block]:
        """Empty if there is nothing to say."""


_PANELS: tuple[Panel, ...] = (
    summary,
    tuning,
    sizes,
    statistics,
    messages,
    faults,
    profiles,
    findings,
    studies,
    assumptions,
    chart,
    explorer,
    translation,
    stamp,
)


def page_blocks(overview: Overview, *, with_chart: bool = False) -> list[Block]:
    """A notebook gets the chart as an output of its own, which plotly draws."""
    panels = [panel for panel in _PANELS if with_chart or panel is not chart]
    draws = [partial(explorer.blocks, is_file=with_chart) if panel is explorer else panel.blocks for panel in panels]
    return [block for draw in draws for block in _guarded(draw, overview)]


def document(overviews: Sequence[Overview]) -> str:
    """A whole HTML file, which needs no network."""
    return as_file([(overview.name, page_blocks(overview, with_chart=True)) for overview in overviews])


def _guarded(draw: Callable[[Overview], Sequence[Block]], overview: Overview) -> Sequence[Block]:
    """A bug in one panel is reported in its place, and must not cost the user the others."""
    try:
        return draw(overview)
    except KernelscopeError:
        raise
    except Exception:
        markup, trace = fault(), traceback.format_exc(-3)
        return [Drawing(lambda: markup, lambda: [Code(trace)])]
