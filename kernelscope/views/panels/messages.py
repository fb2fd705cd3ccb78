"""Why builds failed, and what the compiler warned of."""

from markupsafe import Markup

from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview

_MAX_EACH = 12


def render(overview: Overview) -> Markup:
    return fill("messages.html", overview=overview, limit=_MAX_EACH)
