"""One line that says what was built and how it went."""

from markupsafe import Markup

from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview


def render(overview: Overview) -> Markup:
    return fill("summary.html", headline=overview.headline, tallies=overview.tallies)
