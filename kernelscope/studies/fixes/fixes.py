"""A candidate fix: edits to the source, and changes to the options and the launch."""

import dataclasses
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from msgspec import structs

from kernelscope.languages.c.edits import Edit, edited
from kernelscope.records.builds import Build
from kernelscope.records.launch import Launch
from kernelscope.results.kernel import KernelResult

COMBINED = "combined"


@dataclass(frozen=True)
class Fix:
    """Of the fixes with one ``code`` and ``topic`` only the best is kept, and of equals the first."""

    code: str
    title: str
    edits: tuple[Edit[str], ...] = ()
    flags: tuple[str, ...] = ()
    macros: Mapping[str, str] = field(default_factory=dict)
    """What each ``-D`` option that changes becomes."""
    local_size: tuple[int, ...] | None = None
    accuracy: str | None = None
    """What it costs in accuracy; None if nothing."""
    tolerance: float = 0
    """The error that this allows."""
    caution: str | None = None
    """What the host must do or promise."""
    topic: str = ""
    lines: tuple[int, ...] = ()
    """A run that reaches none of these has not tried it."""
    answers: tuple[str, ...] = ()
    """The codes of the findings that recommend it."""
    binds_the_launch: bool = False
    """Whether the host must then pass certain sizes or values."""
    is_unsafe_unrun: bool = False
    """Whether only a run can tell that it is right."""
    steps: tuple["Fix", ...] = ()
    """Of a combination, which has no edits of its own."""

    @property
    def kind(self) -> tuple[str, str]:
        return self.code, self.topic

    def build(self, result: KernelResult) -> Build:
        build = result.build
        macros = tuple(self.macros.get(word, word) for word in build.options.macros)
        options = structs.replace(build.options, macros=macros, flags=(*build.options.flags, *self.flags))
        source = (
            structs.replace(build.source, text=edited(result.text.text, self.edits)) if self.edits else build.source
        )
        planned = math.prod(self.local_size) if self.local_size and build.work_group_size else build.work_group_size
        return structs.replace(
            build, source=source, options=options, kernels=(str(result.kernel),), work_group_size=planned
        )

    def launch(self, result: KernelResult) -> Launch | None:
        """The same launch, with the new group size, and its trips on the lines that the loops have moved to."""
        if result.launch is None:
            return None
        text = result.text

        def moved(line: int) -> int:
            start = text.offset_of(line, 1) or 0
            first = next(iter(text.tokens_in(start, len(text.text))), None)
            before = (edit for edit in self.edits if first and edit.stop <= first.start)
            return line + sum(edit.new.count("\n") - text.text.count("\n", edit.start, edit.stop) for edit in before)

        trips = {moved(line): count for line, count in result.launch.trips.items()}
        return dataclasses.replace(result.launch, local_size=self.local_size or result.launch.local_size, trips=trips)


def combined(steps: Sequence[Fix]) -> Fix:
    def said(texts: Iterable[str | None]) -> str | None:
        return " ".join(dict.fromkeys(filter(None, texts))) or None

    return Fix(
        COMBINED,
        "; ".join(step.title if not at else step.title[0].lower() + step.title[1:] for at, step in enumerate(steps)),
        local_size=next((step.local_size for step in steps if step.local_size), None),
        accuracy=said(step.accuracy for step in steps),
        tolerance=sum(step.tolerance for step in steps),
        caution=said(step.caution for step in steps),
        steps=tuple(steps),
    )
