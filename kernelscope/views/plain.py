"""Listings for where no script runs and no style sheet applies, as in an untrusted notebook."""

import html
from collections import Counter
from collections.abc import Sequence
from functools import partial

from markupsafe import Markup

from kernelscope.records.listing import Instruction
from kernelscope.records.source import Source
from kernelscope.results.kernel import KernelResult
from kernelscope.views.isa import COLOURS, gutters, jump_note, scratch_label
from kernelscope.views.markup import fill, guarded
from kernelscope.views.memo import remembered
from kernelscope.views.profile.heat import Heat, profiled_heat
from kernelscope.views.tabs import plain_tabs, profile

_MAX_SOURCE = 30_000
_MAX_STAGE = 20_000
_LEAST_FOR_PROFILE = 10_000


def plain_listings(results: Sequence[KernelResult], room: int, given: Heat | None) -> list[Markup]:
    """A listing may take what the others leave of ``room``, less a little for each that is still to come."""
    parts: list[Markup] = []
    left = room
    for place, result in enumerate(results):
        heat = given or profiled_heat(result)
        size = left - (len(results) - place - 1) * room // (2 * len(results))
        twins = (other.title for other in results[:place] if other.listing.code == result.listing.code)
        same_as = None if heat else next(twins, None)
        draw = partial(_listing, result, size, heat=heat, is_first=place == 0, same_as=same_as)
        parts.append(Markup(remembered(result, (size, *draw.keywords.values()), draw)))
        left -= len(parts[-1])
    return parts


def _listing(result: KernelResult, size: int, *, heat: Heat | None, is_first: bool, same_as: str | None) -> Markup:
    """As much of the listing as fits in about ``size`` characters. The first also has the other tabs."""
    stages = result.listing.stages.items() if is_first else ()
    around = {
        "result": result,
        "flags": Counter(label for each in result.listing.code if each.scratch and (label := scratch_label(each))),
        "is_first": is_first,
        "heat": heat,
        "profile": guarded(partial(profile.render, result, size)) if size >= _LEAST_FOR_PROFILE else "",
        "tabs": plain_tabs(result) if is_first else [],
        "stages": [(title, _shortened(text, _MAX_STAGE)) for title, text in stages],
    }
    if same_as:
        return fill("plain_listing.html", code=f"The same code as {same_as}.", omitted=0, **around)
    lines = [f"{'      ran active ' if heat else ''}line |"]
    left = size - len(fill("plain_listing.html", code="", omitted=0, **around))
    code = result.listing.code
    for index, (instruction, gutter) in enumerate(zip(code, gutters(code), strict=True)):
        ran = heat.gauges(index) if heat else ""
        line = f"{ran}{instruction.line or '':>4} | {html.escape(gutter)}{_line(instruction)}"
        left -= len(line) + 1
        if left < 0:
            break
        lines.append(line)
    omitted = len(result.listing.code) - (len(lines) - 1)
    return fill("plain_listing.html", code=Markup("\n".join(lines)), omitted=omitted, **around)


def plain_source(source: Source) -> tuple[str, str]:
    """The source's name, and its text with line numbers."""
    lines = enumerate(source.text[: _MAX_SOURCE + 1].rstrip("\n").split("\n"), source.first_line)
    return source.name, _shortened("\n".join(f"{number:4}  {line}" for number, line in lines), _MAX_SOURCE)


def _line(instruction: Instruction) -> str:
    text = html.escape(instruction.text, quote=False) + jump_note(instruction)
    if label := scratch_label(instruction):
        return f"<mark>{text}  [{html.escape(label)}]</mark>"
    if instruction.kind == "alu":  # most are, and colouring them would double the size
        return text
    return f'<span style="color:{COLOURS[instruction.kind]}">{text}</span>'


def _shortened(text: str, size: int) -> str:
    return text if len(text) <= size else text[:size].rpartition("\n")[0] + "\n… (cut short)"
