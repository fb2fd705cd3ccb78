"""The comparisons, splits and advice that were asked for, and those that a report calls for by itself."""

from markupsafe import Markup

from kernelscope.views.document.blocks import as_html
from kernelscope.views.overview import Overview
from kernelscope.views.studies.studies import report_blocks


def render(overview: Overview) -> Markup:
    return as_html(report_blocks(overview.report))
