"""Inputs that can have had no effect: a swept macro that nothing reads, and trips for a line with no loop."""

import difflib
import functools
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from kernelscope.errors import ArgumentError
from kernelscope.languages.c.scanning import may_have_loop
from kernelscope.languages.c.tokens import code_tokens
from kernelscope.records.builds import Entry
from kernelscope.records.launch import each_launch
from kernelscope.records.text import read_text
from kernelscope.records.variants import SETTINGS
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.wording import listed

_MAX_LOOPS = 8


def unused_inputs(report: Results) -> list[str]:
    """A warning for each. There is none where there is doubt, as for a report from a file, whose headers are away."""
    macros = [name for name in report.swept if name not in SETTINGS]
    lines = sorted({line for launch in each_launch(report.launch) for line in launch.trips}, key=str)
    built = [row for row in report.rows if row.ok]
    if report.restricted is None or not built or not (macros or lines):
        return []
    try:
        others = _other_texts(report.entries)
    except ArgumentError:
        return []
    unrestricted = [name for name in macros if name not in report.restricted]
    return [*_unused_macros(report, unrestricted, others), *_unused_trips(built, lines, others)]


def _other_texts(entries: Sequence[Entry]) -> list[str]:
    source, paths = entries[0].build.source, {path for entry in entries for path in entry.result.includes}
    parts = [part.text for part in source.other_parts]
    return [*parts, *(read_text(Path(path)) for path in paths)]


def _unused_macros(report: Results, macros: Sequence[str], others: Sequence[str]) -> Iterator[str]:
    if not macros:
        return
    in_code = frozenset[str]().union(*map(_words, (report.rows[0].text.text, *others)))
    values = {word.partition("=")[2] for entry in report.entries for word in entry.build.options.macros}
    values |= {str(value) for entry in report.entries for _, value in entry.variant.values}
    for launch in each_launch(report.launch):
        given = (launch.global_size, launch.local_size, *launch.trips.values(), *launch.plain()["args"].values())
        values |= {str(x) for each in given for x in (each if isinstance(each, list | tuple) else [each])}
    words = in_code.union(*map(_words, values))
    for name in macros:
        if name not in words and not _may_be_pasted(name, words) and not _has_effect(report.rows, name):
            names = {word.casefold(): word for word in sorted(in_code) if word.isidentifier()}
            close = difflib.get_close_matches(name.casefold(), names, 1, 0.75)
            guess = f" Did you mean {names[close[0]]}?" if close else ""
            yield f"{name} is swept, but neither the source nor the launch uses it, so it changes nothing.{guess}"


def _may_be_pasted(name: str, words: frozenset[str]) -> bool:
    cuts = range(1, len(name))
    return "##" in words and any(name[:at] in words for at in cuts) and any(name[at:] in words for at in cuts)


def _has_effect(rows: Sequence[KernelResult], name: str) -> bool:
    """Whether two builds that differ in it alone came out differently, as when the compiler's own headers read it."""
    first: dict[object, KernelResult] = {}
    twins = ((first.setdefault((row.kernel, row.device, row.variant.without(name)), row), row) for row in rows)
    return any((a.outcome.packed, a.work_items) != (b.outcome.packed, b.work_items) for a, b in twins)


def _unused_trips(built: Sequence[KernelResult], lines: Sequence[int], others: Sequence[str]) -> Iterator[str]:
    text = built[0].text
    looping = frozenset[str]().union(*(_words(each) for each in others if may_have_loop(each))) if lines else ()
    for line in lines:
        words = [token.text for token in text.code.words if token.line == line]
        called = {word for word, following in pairwise(words) if following == "("}
        # The text has the loops of every variant, and of kernels that were not built.
        starts = {token.line for token in text.code.words if token.text in ("for", "do")}
        starts |= {text.line_of(loop.start) for loop in built[0].outline.loops}
        if line in starts or words[:1] == ["while"] or not called.difference(("if", "while")).isdisjoint(looping):
            continue
        if not any(loop.line == line and not loop.builtin for row in built for loop in row.facts.loops):
            nearest = sorted(sorted(starts, key=lambda start: abs(start - line))[:_MAX_LOOPS])
            hint = f"Loops start on lines {listed(nearest)}." if nearest[1:] else "The source has no loop."
            hint = f"The only loop starts on line {nearest[0]}." if len(nearest) == 1 else hint
            yield f"Trips are given for line {line}, where no loop starts, so they change nothing. {hint}"


@functools.lru_cache(maxsize=64)
def _words(text: str) -> frozenset[str]:
    """Those of directives too, and none of comments."""
    return frozenset(token.text for token in code_tokens(text.replace("\\\n", "")))
