"""What the estimates in the table took for granted, and how far they could be off for it."""

from markupsafe import Markup

from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview, Result

_MAX_SHOWN = 8


def render(overview: Overview) -> Markup:
    groups: dict[tuple[str | None, str], list[Result]] = {}
    for result in overview.results:
        if text := result.values.get("assumptions"):
            groups.setdefault((result.row.kernel, text), []).append(result)
    if not groups:
        return Markup()
    # Those with assumed trips matter most.
    ranked = sorted(groups.items(), key=lambda group: group[1][0].values["throughput_low"] is None)
    return fill("assumptions.html", groups=ranked[:_MAX_SHOWN], left_out=len(ranked[_MAX_SHOWN:]))
