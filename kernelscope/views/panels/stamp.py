"""Where the figures came from, and what a reader must know about them."""

import shlex
from collections.abc import Sequence

from kernelscope.records.builds import Entry
from kernelscope.records.provenance import options_text
from kernelscope.version import __version__
from kernelscope.views.document.blocks import Block, Footnotes
from kernelscope.views.overview import Overview, grouped, name_some, remark_lines

_MAX_NOTES = 20


def blocks(overview: Overview) -> list[Block]:
    return [stamp_of(overview.results.entries)]


def stamp_of(entries: Sequence[Entry]) -> Footnotes:
    devices = len({entry.device for entry in entries})
    notes = grouped(((entry.device, note) for entry in entries for note in entry.result.notes), devices)
    compilers = grouped(((entry.device, entry.result.compiler) for entry in entries), devices)
    parts = [f"{each.text} ({each.subject})" if each.subject else each.text for each in compilers]
    if compiled := [entry for entry in entries if not entry.result.imported_from]:
        # What only some builds have is in the labels of their variants.
        first, *others = (shlex.split(options_text(each)) for each in {e.build.options: 0 for e in compiled})
        shared = [word for word in first if all(word in other for other in others)]
        parts.append(f"options: {shlex.join(shared) or 'none'}")
    if digests := [entry.result.source_hash for entry in compiled if entry.result.source_hash]:
        parts.append(f"source {name_some(digests)}")
    return Footnotes([*remark_lines(notes, _MAX_NOTES), " · ".join([*parts, f"kernelscope {__version__}"])])
