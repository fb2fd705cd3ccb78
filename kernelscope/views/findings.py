"""A report's findings, each said once however many builds have it."""

from dataclasses import dataclass

from kernelscope.api.report import Report
from kernelscope.studies.findings.table import Found, findings_of
from kernelscope.views.overview import count, name_some
from kernelscope.views.studies.changes import times

_WORTH_SAYING = 1.05
_OF_THE_KERNEL = ("spill", "code-growth")  # the line is only where the most of it is, which varies


@dataclass(frozen=True)
class Group:
    """One code at one line of one kernel. Its words are those of the build that stands to gain most."""

    first: Found
    others: tuple[Found, ...]

    @property
    def also(self) -> str:
        """The other builds that have it."""
        devices = [each.case.device for each in self.others if each.case.device != self.first.case.device]
        variants = {each.case.variant for each in self.others} - {self.first.case.variant}
        kernels = [str(each.case.kernel) for each in self.others if each.case.kernel != self.first.case.kernel]
        parts = [f"for {name_some(kernels)}"] if kernels else []
        parts += [f"on {name_some(devices)}"] if devices else []
        parts += [f"in {count(len(variants), 'other variant')}"] if variants else []
        return f"also {' and '.join(parts)}" if parts else ""

    @property
    def stake(self) -> str:
        note = self.first.note
        if note.is_fault:
            return ""
        if note.gain is None:
            return "gain unknown"
        if note.code == "cliff":
            return f"{times(note.gain)} out of proportion" if note.gain >= _WORTH_SAYING else "time is in proportion"
        return f"about {times(note.gain)} to gain" if note.gain >= _WORTH_SAYING else "little to gain"


def grouped_findings(report: Report) -> list[Group]:
    groups: dict[object, list[Found]] = {}
    for entry in findings_of(report):
        groups.setdefault(_key(entry), []).append(entry)
    ordered = (sorted(members, key=lambda each: each.note.gain is None) for members in groups.values())
    return sorted((Group(first, tuple(others)) for first, *others in ordered), key=lambda group: group.first.note.rank)


def _key(found: Found) -> object:
    note = found.note
    if note.code == "invalid-launch":  # all of a cell's kernels get one launch
        return note.message
    return note.code, found.case.kernel, None if note.code in _OF_THE_KERNEL else note.line, note.topic


def findings_text(report: Report, limit: int = 20) -> str:
    groups, lines = grouped_findings(report), []
    for group in groups[:limit]:
        note, asides = group.first.note, "; ".join(filter(None, (group.stake, group.also)))
        place = group.first.case.title + (f", line {note.line}" if note.line else "")
        lines += [f"[{note.code}] {place}" + (f" ({asides})" if asides else ""), f"    {note.message}"]
    return "\n".join(lines + [f"… and {count(len(groups) - limit, 'more finding')}."] * (len(groups) > limit))
