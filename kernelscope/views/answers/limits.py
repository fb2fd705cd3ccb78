"""What limits each kernel. Of several variants, that is said of the fastest."""

from collections.abc import Sequence

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.wording import listed
from kernelscope.views.document.blocks import Cell, Link, Phrase
from kernelscope.views.overview import Overview, count, name_some, shorten
from kernelscope.views.table import field_named
from kernelscope.views.units import percent

_MAX_KERNELS, _MAX_TIMED = 5, 3
_TROUBLES = {"spills": "spills registers", "scratch": "uses scratch memory"}
_WORDS = {"memory (cache)": "the cache", "scratch": "scratch memory", "dispatch": "the dispatch of work-groups"}


def limit_lines(overview: Overview) -> list[Phrase]:
    """Of too many kernels, those that most need a look."""
    notable = list(dict.fromkeys(row.kernel for row in overview.worst_first))
    shown = [kernel for kernel in overview.kernels if kernel in notable[: _MAX_KERNELS - bool(notable[_MAX_KERNELS:])]]
    lines = [_line(overview, kernel) for kernel in shown]
    left = len(notable) - len(shown)
    return lines + [[Cell(f"The table has {count(left, 'more kernel')}.", "dim")]] * bool(left)


def _line(overview: Overview, kernel: str) -> Phrase:
    leaders = [row for row in overview.leaders if row.kernel == kernel]
    bounds: dict[str, list[KernelResult]] = {}
    for row in leaders:
        bounds.setdefault(_bound(row), []).append(row)
    is_brief = len(leaders) > _MAX_TIMED
    parts = [f"by {bound} on {_cards(rows, is_brief=is_brief)}" for bound, rows in bounds.items() if bound]
    best = "at its fastest " * any(each.lead and each.baseline.kernel == kernel for each in overview.contests)
    sentences = [f"{best}is bound {'; '.join(parts)}."] if parts else []
    if unknown := bounds.get(""):
        sentences.append(f"{'It ' * bool(parts)}has no estimate on {name_some([row.device for row in unknown])}.")
    name = (Cell(shorten(kernel, 48)), Link(leaders[0].index))
    return [name, Cell(f" {' '.join(sentences)}"), *_troubles(overview, kernel)]


def is_mostly_overhead(row: KernelResult) -> bool:
    seconds, millions = row.figures["est_seconds"], row.figures["throughput"]
    return bool(seconds and millions and row.work_items and row.work_items / (1e6 * millions) < seconds / 2)


def _bound(row: KernelResult) -> str:
    """Empty if it is not known."""
    name = row.figures["bottleneck"] or ""
    return "the overhead of the launch" if is_mostly_overhead(row) else _WORDS.get(name, name)


def _cards(rows: Sequence[KernelResult], *, is_brief: bool) -> str:
    return name_some([row.device for row in rows]) if is_brief else listed(map(_card, rows))


def _card(row: KernelResult) -> str:
    figures = row.figures
    asides = [field_named("est_seconds").text(row)] * bool(figures["est_seconds"])
    if _bound(row) == "memory" and figures["bandwidth_share"]:
        asides.append(f"{percent(figures['bandwidth_share'])} of peak")
    return row.device + f" ({', '.join(asides)})" * bool(asides)


def _troubles(overview: Overview, kernel: str) -> Phrase:
    rows = [row for row in overview.worst_first if row.kernel == kernel]
    for verdict, phrase in _TROUBLES.items():
        if troubled := sorted((row for row in rows if row.verdict == verdict), key=lambda row: row.index):
            variants = list(dict.fromkeys(row.variant.label for row in troubled))
            which = f" with {shorten(variants[0])}" if len(variants) == 1 else f" in {count(len(variants), 'variant')}"
            cards = name_some([row.device for row in troubled])
            link = Link(next(row for row in rows if row.verdict == verdict).index)
            return [
                Cell(" It "),
                (Cell(phrase, "warn"), link),
                Cell(f"{which * bool(overview.results.swept)} on {cards}."),
            ]
    return []
