"""What the author of these kernels would want to know, the most important first."""

from markupsafe import Markup

from kernelscope.views.findings import grouped_findings
from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview

_MAX_OPEN, _MAX_SHOWN = 4, 40


def render(overview: Overview) -> Markup:
    groups = grouped_findings(overview.report)
    if not groups:
        return Markup()
    return fill("findings.html", first=groups[:_MAX_OPEN], rest=groups[_MAX_OPEN:_MAX_SHOWN], total=len(groups))
