"""A report as one self-contained piece of HTML."""

from collections.abc import Sequence
from typing import Protocol

from markupsafe import Markup

from kernelscope.api.report import Report
from kernelscope.views.markup import assets, fill, guarded
from kernelscope.views.overview import Overview
from kernelscope.views.panels import (
    assumptions,
    chart,
    explorer,
    findings,
    messages,
    stamp,
    statistics,
    studies,
    summary,
    translation,
)


class Panel(Protocol):
    """A module that draws one part of the page.

    Its HTML must be bounded in size, and readable with no style sheet and no script, as an untrusted notebook
    shows it. A click on an element with ``data-row`` (an index into ``stats``) opens that listing in the
    explorer, at the source line in ``data-line`` if there is one.
    """

    def render(self, overview: Overview) -> Markup:
        """Empty if there is nothing to say."""


_ABOVE: tuple[Panel, ...] = (summary, statistics, assumptions, messages, findings, studies)
_BELOW: tuple[Panel, ...] = (explorer, translation, stamp)

NOTEBOOK = (*_ABOVE, *_BELOW)
"""A notebook gets the chart as an output of its own, which plotly draws."""

DOCUMENT: tuple[Panel, ...] = (*_ABOVE, chart, *_BELOW)


def fragment(overview: Overview, *, follows_controls: bool = False) -> Markup:
    """The HTML of a cell's output."""
    return frame([guarded(panel.render, overview) for panel in NOTEBOOK], follows_controls=follows_controls)


def frame(parts: Sequence[Markup], *, follows_controls: bool = False) -> Markup:
    """Rendered panels, with the styles and the script that they need."""
    return fill("report.html", parts=parts, follows_controls=follows_controls) + assets()


def document(reports: Sequence[Report]) -> str:
    """A whole HTML file, which needs no network."""
    sections = [
        (report.entries[0].build.source.name, [guarded(panel.render, overview) for panel in DOCUMENT])
        for report in reports
        for overview in [Overview(report)]
    ]
    return str(fill("document.html", sections=sections, assets=assets()))
