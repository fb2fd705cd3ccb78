"""A candidate fix: edits to the source, and changes to the options and the launch."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import structs

from kernelscope.languages.c.edits import Edit, edited
from kernelscope.languages.c.text import SourceText
from kernelscope.records.builds import Build
from kernelscope.records.launch import Launch
from kernelscope.results.kernel import KernelResult


@dataclass(frozen=True)
class Fix:
    """Of the fixes with one ``code`` only the best is kept, and of equals the first."""

    code: str
    title: str
    edits: tuple[Edit[str], ...] = ()
    flags: tuple[str, ...] = ()
    macros: Mapping[str, str] = field(default_factory=dict)
    """What each ``-D`` option that changes becomes."""
    local_size: tuple[int, ...] | None = None
    accuracy: str | None = None
    """What it costs in accuracy; None if nothing."""
    caution: str | None = None

    def build(self, result: KernelResult) -> Build:
        build = result.build
        macros = tuple(self.macros.get(word, word) for word in build.options.macros)
        options = structs.replace(build.options, macros=macros, flags=(*build.options.flags, *self.flags))
        source = (
            structs.replace(build.source, text=edited(result.text.text, self.edits)) if self.edits else build.source
        )
        return structs.replace(build, source=source, options=options, kernels=(str(result.kernel),))

    def launch(self, result: KernelResult) -> Launch | None:
        """The same launch, with the new group size, and its trips on the lines that the loops have moved to."""
        if result.launch is None:
            return None
        added = [(result.text.line_of(edit.start), edit.new.count("\n")) for edit in self.edits]
        trips = {line + sum(n for at, n in added if at <= line): count for line, count in result.launch.trips.items()}
        return dataclasses.replace(result.launch, local_size=self.local_size or result.launch.local_size, trips=trips)


def line_before(text: SourceText, offset: int, line: str, inline: str) -> Edit[str]:
    """Add a line above the statement at ``offset``, or ``inline`` before it if it does not start its own line."""
    indent = text.text[text.text.rfind("\n", 0, offset) + 1 : offset]
    return Edit(offset, offset, f"{inline} " if indent.strip() else f"{line}\n{indent}")
