"""Where the most registers are live, and the source lines whose values they hold."""

from markupsafe import Markup

from kernelscope.results.kernel import KernelResult
from kernelscope.views.markup import fill

TITLE = "Live registers"
BESIDE_SOURCE = True

_COLUMNS = 160
_MAX_HOLDERS = 12


def render(result: KernelResult) -> Markup:
    if not result.liveness:
        return Markup()
    files = [(live, _outline(live.counts)) for live in result.liveness]
    return fill("registers.html", result=result, files=files, limit=_MAX_HOLDERS)


def _outline(counts: tuple[int, ...]) -> list[tuple[int, int]]:
    """The index and the count of the highest point in each of a few equal stretches."""
    step = -(-len(counts) // _COLUMNS)
    stretches = [(start, counts[start : start + step]) for start in range(0, len(counts), step)]
    return [(start + stretch.index(max(stretch)), max(stretch)) for start, stretch in stretches]
