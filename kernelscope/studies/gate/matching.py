"""Find each kernel in a baseline, though its file may have moved and the kernel may have a new name."""

import itertools
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.gate.places import path_of


@dataclass(frozen=True, eq=False)
class KernelBuilds:
    """One kernel of one program, by card and variant."""

    name: str | None
    path: Path
    rows: tuple[KernelResult, ...]

    @cached_property
    def arguments(self) -> Hashable:
        """None if it was never built."""
        built = next((row for row in self.rows if row.ok), None)
        return built and tuple((each.name, each.type, each.space) for each in built.listing.signature.arguments)

    @cached_property
    def opcodes(self) -> Hashable:
        built = next((row for row in self.rows if row.ok), None)
        return built and (tuple(each.opcode for each in built.listing.code) or None)


def build_key(row: KernelResult) -> Hashable:
    """The same for a card under any of its names, and for macros that are swept in any order."""
    return row.build.device.name, frozenset((name, str(value)) for name, value in row.variant.values)


def kernels_of(reports: Iterable[Results]) -> list[KernelBuilds]:
    return [
        KernelBuilds(name, path_of(report.entries[0].build.source), tuple(rows))
        for report in reports
        for name, rows in itertools.groupby(report.rows, lambda row: row.kernel)
    ]


def match_kernels(old: Sequence[KernelBuilds], new: Sequence[KernelBuilds]) -> dict[KernelBuilds, KernelBuilds]:
    """The old kernel of each new one that has one. The surest signs are used first, and none that two share."""
    matched: dict[KernelBuilds, KernelBuilds] = {}
    # A kernel that is still in its source, and was only left out of this run, has not been renamed.
    defined = {(each.path.name, name) for each in new for name in each.rows[0].entry.result.kernels}
    was_defined = {(each.path.name, name) for each in old for name in each.rows[0].entry.result.kernels}

    def match(sign: Callable[[KernelBuilds], tuple[Hashable, ...]], *, is_renaming: bool = False) -> None:
        taken, found = set(matched.values()), dict[Hashable, tuple[list[KernelBuilds], list[KernelBuilds]]]()
        for side, kernels, others in ((0, old, defined), (1, new, was_defined)):
            for each in kernels:
                is_free = each not in (matched if side else taken)
                if is_free and not (is_renaming and (each.path.name, each.name) in others):
                    found.setdefault(sign(each), ([], []))[side].append(each)
        for key, (before, after) in found.items():
            if len(before) == len(after) == 1 and isinstance(key, tuple) and None not in key:
                matched[after[0]] = before[0]

    # The baseline may come from another checkout, so only the ends of paths can be the same.
    for depth in range(max((len(each.path.parts) for each in new), default=0), 0, -1):
        match(lambda each, depth=depth: (each.name, each.path.parts[-depth:]))  # type: ignore[misc]
    match(lambda each: (each.name, each.arguments))
    if len({each.path for each in old}) == len({each.path for each in new}) == 1:
        match(lambda each: (each.name,))
    match(lambda each: (each.path.name, each.arguments, each.opcodes), is_renaming=True)
    match(lambda each: (each.path.name, each.arguments or None), is_renaming=True)
    return matched
