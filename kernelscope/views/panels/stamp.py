"""Where the figures came from, and what a reader must know about them."""

from markupsafe import Markup

from kernelscope import __version__
from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview

_MAX_NOTES = 20


def render(overview: Overview) -> Markup:
    return fill("stamp.html", notes=overview.notes, limit=_MAX_NOTES, stamp=overview.stamp, version=__version__)
