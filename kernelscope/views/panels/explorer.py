"""Listings beside their source.

Each listing travels twice: compressed, for the script that draws the explorer, and as plain HTML, for where no
script runs. Both are filled worst kernel first until their share of the output is spent.
"""

import base64
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec
from markupsafe import Markup

from kernelscope.records.source import Source
from kernelscope.views.highlight import highlight_source
from kernelscope.views.markup import fill
from kernelscope.views.memo import remembered
from kernelscope.views.overview import Overview, Result
from kernelscope.views.plain import plain_listing, plain_source
from kernelscope.views.subject import Subject
from kernelscope.views.tabs import code_tabs, drawn_tabs

MAX_LISTINGS = 48
_SAMPLE = 16  # of a sweep that cannot be shown whole, unless its best and worst builds are more
_PACKED_BYTES = 600_000
_PLAIN_BYTES = 250_000
_MAX_INSTRUCTIONS = 100_000  # in all, which bounds the time to render
# The output also holds a record of every row. Past this many rows, listings give way to it.
_ROOMY_ROWS, _LEAST_SHARE = 1000, 0.25


@dataclass(frozen=True)
class _Packed:
    subject: Subject
    data: str


def render(overview: Overview) -> Markup:
    results = [result for result in _by_interest(overview) if result.has_code]
    ends = 2 * len(overview.kernels) * len(overview.devices)
    shown = MAX_LISTINGS if len(results) <= MAX_LISTINGS else min(max(ends, _SAMPLE), MAX_LISTINGS)
    subjects = (
        Subject(result, listing, overview.report.launch)
        for result in results[:shown]
        if (listing := result.row.outcome.listing()) and listing.code
    )
    return explorer(subjects, len(results), max(_ROOMY_ROWS / max(len(results), _ROOMY_ROWS), _LEAST_SHARE))


def explorer(subjects: Iterator[Subject], total: int, share: float = 1) -> Markup:
    """Opens on the first subject, which is always there. ``total`` counts the listings that exist.

    ``share`` is how much of the usual room the listings may take.
    """
    packed = list(_within_budget(subjects, int(share * _PACKED_BYTES)))
    if not packed:
        return Markup()
    sources = list(dict.fromkeys(each.subject.source for each in packed))
    listings = [
        {
            "row": each.subject.result.index,
            "title": each.subject.result.title,
            "verdict": each.subject.result.verdict,
            "source": sources.index(each.subject.source),
            "data": each.data,
        }
        for each in packed
    ]
    return fill(
        "explorer.html",
        payload={"listings": listings, "sources": [_pack(_source_data(source)) for source in sources]},
        plain=_plain([each.subject for each in packed], int(share * _PLAIN_BYTES)),
        sources=[plain_source(source) for source in sources[:2] if source.text],
        shown=len(packed),
        total=total,
    )


def _by_interest(overview: Overview) -> list[Result]:
    """The worst build of each kernel on each device, then the best, then the rest from the worst down."""
    families: dict[tuple[str | None, str], list[Result]] = {}
    for result in overview.worst_first:
        families.setdefault((result.row.kernel, result.row.entry.device), []).append(result)
    ends = [family[end] for end in (0, -1) for family in families.values()]
    return list({result.index: result for result in [*ends, *overview.worst_first]}.values())


def _within_budget(subjects: Iterator[Subject], room: int) -> Iterator[_Packed]:
    size = instructions = 0
    for subject in subjects:
        instructions += len(subject.listing.code)
        if size and instructions > _MAX_INSTRUCTIONS:
            return
        data = remembered(subject, "packed", partial(_pack_listing, subject))
        if size and size + len(data) > room:
            return
        size += len(data)
        yield _Packed(subject, data)


def _plain(subjects: Sequence[Subject], room: int) -> list[Markup]:
    """A listing may take what the others leave, less a little for each that is still to come."""
    parts: list[Markup] = []
    left = room
    for place, subject in enumerate(subjects):
        reserved = (len(subjects) - place - 1) * room // (2 * len(subjects))
        twins = (other.result.title for other in subjects[:place] if other.listing.code == subject.listing.code)
        draw = partial(plain_listing, subject, left - reserved, is_first=place == 0, same_as=next(twins, None))
        parts.append(Markup(remembered(subject, (left - reserved, *draw.keywords.values()), draw)))
        left -= len(parts[-1])
    return parts


def _pack_listing(subject: Subject) -> str:
    return _pack({"facts": fill("facts.html", subject=subject), "tabs": code_tabs(subject) + drawn_tabs(subject)})


def _source_data(source: Source) -> dict[str, Any]:
    return {"name": source.name, "first": source.first_line, "lines": highlight_source(source.text)}


def _pack(value: object) -> str:
    return base64.b64encode(zlib.compress(msgspec.json.encode(value, enc_hook=str), 4)).decode()
