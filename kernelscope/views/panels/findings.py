"""A report's findings, each said once however many builds have it."""

from dataclasses import dataclass

from kernelscope.results.collection import Results
from kernelscope.studies.comparing.speeds import times
from kernelscope.studies.findings.codes import NEAR_ROOFLINE
from kernelscope.studies.findings.table import Found, findings_of
from kernelscope.targets.accuracy import TOO_CLOSE
from kernelscope.views.accuracy import margin_hint
from kernelscope.views.document.blocks import (
    Block,
    Callout,
    Cell,
    Fold,
    Footnotes,
    Heading,
    Link,
    More,
)
from kernelscope.views.overview import Overview, count, name_some, shorten

MAX_OPEN, MAX_SHOWN = 3, 40
_OF_THE_KERNEL = ("spill", "code-growth")  # the line is only where the most of it is, which varies
FLAGS = {"spill": "spill", "private-array": "array", "saved-registers": "save"}
"""The kind of scratch access that the link of a finding goes to."""


@dataclass(frozen=True)
class Group:
    """One code at one line of one kernel. Its words are those of the build that stands to gain most."""

    first: Found
    others: tuple[Found, ...]

    @property
    def also(self) -> str:
        """The other builds that have it."""
        devices = [each.result.device for each in self.others if each.result.device != self.first.result.device]
        variants = {each.result.variant for each in self.others} - {self.first.result.variant}
        kernels = [str(each.result.kernel) for each in self.others if each.result.kernel != self.first.result.kernel]
        parts = [f"for {name_some(kernels)}"] if kernels else []
        parts += [f"on {name_some(devices)}"] if devices else []
        parts += [f"in {count(len(variants), 'other variant')}"] if variants else []
        return f"also {' and '.join(parts)}" if parts else ""

    @property
    def stake(self) -> str:
        note = self.first.note
        if note.is_fault or note.code == NEAR_ROOFLINE:
            return ""
        if note.gain is None:
            return "gain unknown"
        is_clear = self.first.verdict != TOO_CLOSE
        if note.code == "cliff":
            return f"{times(note.gain)} out of proportion" if is_clear else f"step in time {TOO_CLOSE}"
        return f"about {times(note.gain)} to gain" if is_clear else f"gain {TOO_CLOSE}"


def blocks(overview: Overview) -> list[Block]:
    groups = groups_of(overview.results)
    shown: list[Block] = [_callout(group) for group in groups[:MAX_SHOWN]]
    shown += [Footnotes(["With --name r, r.findings has them all."])] * (len(groups) > MAX_SHOWN)
    if len(groups) > MAX_OPEN:
        shown[MAX_OPEN:] = [More(f"{len(groups) - MAX_OPEN} more", shown[MAX_OPEN:])]
    return [Fold(Heading(count(len(groups), "finding")), shown, is_open=True)] if groups else []


def _callout(group: Group) -> Callout:
    note, result = group.first.note, group.first.result
    is_slight, is_good = group.first.verdict == TOO_CLOSE, note.code == NEAR_ROOFLINE
    basis = f"{margin_hint(result.accuracy)} " if note.gain else ""
    return Callout(
        label=Cell(note.code, "bad" if note.is_fault else "good" if is_good else "dim" if is_slight else "warn"),
        stake=Cell(group.stake, hint=f"{basis}Try --advise to have fixes built."),
        where=shorten(result.title, 120) + (f", line {note.line}" if note.line else ""),
        link=Link(result.index, note.line, FLAGS.get(note.code)),
        also=group.also,
        excerpt=shorten(result.source.line(note.line).strip(), 80),
        message=shorten(note.message, 1200),
    )


def groups_of(report: Results) -> list[Group]:
    groups: dict[object, list[Found]] = {}
    for entry in findings_of(report):
        groups.setdefault(_key(entry), []).append(entry)
    ordered = (sorted(members, key=lambda each: each.note.gain is None) for members in groups.values())
    return sorted((Group(first, tuple(others)) for first, *others in ordered), key=lambda group: group.first.note.rank)


def _key(found: Found) -> object:
    note = found.note
    if note.code == "invalid-launch":  # all of a cell's kernels get one launch
        return note.message
    return note.code, found.result.kernel, None if note.code in _OF_THE_KERNEL else note.line, note.topic
