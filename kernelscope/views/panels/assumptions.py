"""What the estimates in the table took for granted, and how far they could be off for it."""

from kernelscope.results.kernel import KernelResult
from kernelscope.views.document.blocks import Block, Fold, Heading, Items, folded_on_page
from kernelscope.views.overview import Overview

_MAX_SHOWN, _MAX_RANGES = 8, 2
_ON_TRIPS = "The estimates assume loop trips. Give --arg or --trips to settle them."


def blocks(overview: Overview) -> list[Block]:
    groups: dict[tuple[str | None, str], list[KernelResult]] = {}
    for result in overview.rows:
        if text := result.figures["assumptions"]:
            groups.setdefault((result.kernel, text), []).append(result)
    if not groups:
        return []
    ranked = sorted(groups.values(), key=lambda results: not results[0].assumes_trips)  # assumed trips matter most
    texts = [_explained(results) for results in ranked[:_MAX_SHOWN]]
    if more := len(ranked[_MAX_SHOWN:]):
        texts.append(f"{more} more are in the column assumptions of report.stats.")
    on_trips = ranked[0][0].assumes_trips
    title = Heading(_ON_TRIPS if on_trips else "What the estimates assume")
    return [folded_on_page(Fold(title, [Items(texts)], is_open=on_trips or overview.is_complete))]


def _explained(results: list[KernelResult]) -> str:
    ranges = [
        f"With 8 to 512 trips, {result.title} does {_speed(result.figures['throughput_low'])} to "
        f"{_speed(result.figures['throughput_high'])} M work-items/s."
        for result in results[:_MAX_RANGES]
        if result.assumes_trips
    ]
    return " ".join([f"{results[0].kernel}: {results[0].figures['assumptions']}", *ranges])


def _speed(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
