"""What went into two builds differently: the source, the card, the options or the compiler."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass

from kernelscope.records.provenance import options_text
from kernelscope.records.source import Source
from kernelscope.results.kernel import KernelResult


@dataclass(frozen=True)
class Difference:
    """One input, as the baseline had it and as the other build has it."""

    input: str
    before: str
    after: str


def differences(before: KernelResult, after: KernelResult) -> list[Difference]:
    found = [Difference(name, read(before), read(after)) for name, read in _INPUTS.items()]
    return [each for each in found if each.before != each.after]


def source_diff(before: Source, after: Source, context: int = 2) -> str:
    """The hunks of a unified diff, with the line numbers that messages use; empty if the texts are the same."""
    old, new = _parts(before), _parts(after)
    lines = []
    for name in dict.fromkeys([*old, *new]):
        hunks = list(difflib.unified_diff(old.get(name, []), new.get(name, []), n=context, lineterm=""))[2:]
        lines += [f"{line} {name}".rstrip() if line.startswith("@@") else line for line in hunks]
    return "\n".join(lines)


def _parts(source: Source) -> dict[str, list[str]]:
    others = {part.name: part for part in source.other_parts}
    return {
        name: [""] * (part.first_line - 1) + part.text.rstrip("\n").split("\n")
        for name, part in ({"": source} | others).items()
    }


def _launch(result: KernelResult) -> str:
    launch = result.launch
    given = {"global size": launch.global_size, **launch.args, "trips": dict(launch.trips) or None} if launch else {}
    return ", ".join(f"{name}={value!s:.40}" for name, value in given.items() if value is not None) or "none"


_INPUTS: dict[str, Callable[[KernelResult], str]] = {
    "source": lambda result: result.entry.result.source_hash or "unknown",
    "kernel": lambda result: str(result.kernel),
    "device": lambda result: result.build.device.name,
    "options": lambda result: options_text(result.build.options) or "none",
    "work-group size": lambda result: str(result.build.work_group_size or "default"),
    "launch": _launch,
    "compiler": lambda result: result.entry.result.compiler,
}
