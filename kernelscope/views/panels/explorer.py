"""Listings beside their source.

Each listing travels twice: compressed, for the script that draws the explorer, and as plain HTML, for where no
script runs. Both are filled in order of priority until their share of the output is spent. A running kernel gives the
rest: see ``views/live.py``.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from markupsafe import Markup

from kernelscope.results.kernel import KernelResult
from kernelscope.views import live
from kernelscope.views.document.blocks import Block, Drawing, Footnotes, Heading, Paragraph
from kernelscope.views.explorer.contents import Contents
from kernelscope.views.explorer.priority import by_priority
from kernelscope.views.faults import fault_lines
from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview, grouped, remark_lines, shorten
from kernelscope.views.plain import plain_listings, plain_source
from kernelscope.views.profile.heat import Heat

_MAX_REMARKED, _MAX_REMARKS = 200, 20
_PACKED_BYTES, _PLAIN_BYTES = 600_000, 250_000
_MAX_PLAIN, _PLAIN_SAMPLE = 48, 16  # the second is for a sweep of more than the first
# A listing takes about 10 ms to draw, for which a cell's long sweep should not wait.
_MAX_LISTINGS, _SAMPLE, _MAX_INSTRUCTIONS = 128, 48, 200_000
# A cell's output also holds a record of every row. Past this many rows, listings give way to it.
_ROOMY_ROWS, _LEAST_SHARE = 1000, 0.25
_MAX_MISFITS = 3
_MAX_MESSAGES, _MAX_MESSAGE = 300, 1_000

_Faults = Mapping[int, Sequence[tuple[int, str]]]


@dataclass(frozen=True)
class _Room:
    """For the packed listings. The counts bound the time to draw them."""

    characters: int
    listings: int
    instructions: int


_IN_FILE = _Room(2_000_000, 1_000, 500_000)


def blocks(overview: Overview) -> list[Block]:
    return [Drawing(partial(_draw, overview), partial(_remarks, overview))]


def _draw(overview: Overview) -> Markup:
    faults = fault_lines(overview.runs)
    draw = partial(explorer, overview.rows, by_priority(overview, faults), faults=faults)
    if overview.is_file:
        return draw(room=_IN_FILE)
    live.hold(overview.results)
    return draw(key=overview.results.fingerprint)


def _remarks(overview: Overview) -> list[Block]:
    """What the explorer says above a listing, for the worst kernels."""
    budgets, notes = [], []
    for result in overview.worst_first[:_MAX_REMARKED]:
        if result.has_listing:
            figures = result.listing.figures
            notes += [(result.title, note) for note in result.listing.notes]
            if result.spills and figures.budget_reason:
                budgets.append((result.title, f"the budget is {figures.vgpr_budget} VGPRs. {figures.budget_reason}"))
    said = (grouped(budgets), overview.cautions, overview.next_steps)
    lines = [line for remarks in said for line in remark_lines(remarks, _MAX_REMARKS)]
    title = [Heading("Registers and occupancy")] * bool(lines)
    return [*title, *map(Paragraph, lines), Footnotes(remark_lines(grouped(notes), _MAX_REMARKS))]


def explorer(
    rows: Sequence[KernelResult],
    wanted: Sequence[KernelResult],
    *,
    heat: Heat | None = None,
    faults: _Faults | None = None,
    key: str | None = None,
    room: _Room | None = None,
) -> Markup:
    """Offers all ``rows``, and holds as many of ``wanted`` as fit. It opens on the first, which is always there.

    ``heat`` goes with a single listing, in place of that of its profile. ``faults`` has labels for source lines, by
    row. ``key`` is what the kernel knows the report by.
    """
    share = max(_ROOMY_ROWS / max(len(wanted), _ROOMY_ROWS), _LEAST_SHARE)
    contents = Contents(_index(rows, faults or {}))
    count = _MAX_LISTINGS if len(wanted) <= _MAX_LISTINGS else _SAMPLE
    held = _fill(contents, wanted, room or _Room(int(share * _PACKED_BYTES), count, _MAX_INSTRUCTIONS), heat)
    plain = held[: _MAX_PLAIN if len(wanted) <= _MAX_PLAIN else _PLAIN_SAMPLE]
    sources = list(dict.fromkeys(each.source.as_written for each in plain))
    return fill(
        "explorer.html",
        payload=contents.finish() | {"key": key, "first": held[0].index if held else None},
        plain=plain_listings(plain, int(share * _PLAIN_BYTES), heat),
        sources=[plain_source(source) for source in sources[:2] if source.text],
        held=len(held),
        total=len(wanted),
    )


def _index(rows: Sequence[KernelResult], faults: _Faults) -> list[dict[str, Any]]:
    """What the picker needs of each row. ``absence`` says why one has no listing."""
    messages: set[str] = set()

    def absence(row: KernelResult) -> str:
        if row.ok:
            return "It was imported as figures alone, with no code."
        message = shorten(row.outcome.message or "The compiler gave no message.", _MAX_MESSAGE)
        if len(messages) < _MAX_MESSAGES:
            messages.add(message)
        return message if message in messages else shorten(message.partition("\n")[0], 160)

    return [
        {"row": row.index, "title": row.title, "verdict": row.verdict, **row.keys}
        | ({"faults": faults[row.index]} if row.index in faults else {})
        | ({} if row.has_code else {"absence": absence(row)})
        for row in rows
    ]


def _fill(contents: Contents, wanted: Sequence[KernelResult], room: _Room, heat: Heat | None) -> list[KernelResult]:
    """One that is too long leaves room for shorter ones, but only a few are drawn in vain."""
    held: list[KernelResult] = []
    instructions = misfits = 0
    for result in wanted:
        if len(held) >= room.listings or misfits > _MAX_MISFITS:
            break
        length = len(result.listing.code)
        is_in_time = not held or instructions + length <= room.instructions
        if is_in_time and contents.add(result, room.characters if held else None, heat):
            held.append(result)
            instructions += length
        else:
            misfits += 1
    return held
