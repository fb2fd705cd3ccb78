"""The instruction mix, by functional unit."""

from markupsafe import Markup

from kernelscope.analysis.mix import instruction_mix
from kernelscope.views.isa import COLOURS
from kernelscope.views.markup import fill
from kernelscope.views.subject import Subject

TITLE = "Instruction mix"
BESIDE_SOURCE = False


def render(subject: Subject) -> Markup:
    mix = instruction_mix(subject.listing)
    return fill("mix.html", mix=mix, total=len(subject.listing.code), colours=COLOURS)
