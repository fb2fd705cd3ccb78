"""The builds of a report, with each source and card stated once and no path of the machine."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec
from msgspec import structs

from kernelscope.compiling.admission import check_builds
from kernelscope.records.base import Record
from kernelscope.records.builds import Build, Entry
from kernelscope.records.device import Device
from kernelscope.records.launch import Launch, Launches, plain_launches
from kernelscope.records.options import MACRO_NAME
from kernelscope.records.provenance import relative_path
from kernelscope.records.source import Source
from kernelscope.records.text import quoted
from kernelscope.records.variants import MAX_BUILDS, Variant

Relocate = Callable[[str], str]

_MAX_STEPS = 5 * MAX_BUILDS  # a bisected sweep is not held to that limit


class PlannedBuild(Record, frozen=True):
    """One build. ``source`` and ``card`` index the plan's lists; ``settings`` are the other fields of a Build."""

    device: str
    source: int
    card: int
    variant: Variant = Variant()
    settings: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies an empty default)


class BuildPlan(Record, frozen=True):
    """All that a report was built from. Its paths are relative."""

    sources: tuple[Source, ...]
    cards: tuple[Device, ...]
    steps: tuple[PlannedBuild, ...]
    launch: dict[str, Any] | None = None
    launches: dict[str, dict[str, Any]] | None = None
    """By kernel, in place of ``launch``."""

    def __post_init__(self) -> None:
        if not self.steps or max(len(self.steps), len(self.sources), len(self.cards)) > _MAX_STEPS:
            raise ValueError(f"a plan has from 1 to {_MAX_STEPS:,} builds, and no more sources or cards")
        for step in self.steps:
            if not (0 <= step.source < len(self.sources) and 0 <= step.card < len(self.cards)):
                raise ValueError(f"the plan has no source {step.source} with card {step.card}")
            for name, value in step.variant.values:
                if not (MACRO_NAME.fullmatch(name) and str(value).isprintable()):
                    raise ValueError(f"no sweep has the value {quoted(f'{name}={value}')}")

    @staticmethod
    def of(entries: Sequence[Entry], launch: Launches, folder: Path) -> "BuildPlan":
        sources: dict[Source, int] = {}
        cards: dict[Device, int] = {}
        steps = []
        for entry in entries:
            build = entry.build
            moved = _relocated(structs.replace(build, source=Source("")), lambda path: relative_path(path, folder))
            settings = msgspec.to_builtins(moved)
            del settings["source"], settings["device"]
            places = sources.setdefault(build.source, len(sources)), cards.setdefault(build.device, len(cards))
            steps.append(PlannedBuild(entry.device, *places, entry.variant, settings))
        portable = tuple(_moved_source(source, lambda path: relative_path(path, folder)) for source in sources)
        plain = plain_launches(launch)
        one, by_kernel = (None, plain) if isinstance(launch, Mapping) else (plain, None)
        return BuildPlan(portable, tuple(cards), tuple(steps), one, by_kernel)

    def builds(self, folder: Path) -> list[Build]:
        """A build for each step, with its paths under ``folder``. Raises ValueError for one that cannot be admitted."""

        def resolve(path: str) -> str:
            return absolute_path(path, folder)

        sources = [_with_language(_moved_source(source, resolve)) for source in self.sources]
        builds = []
        for step in self.steps:
            bare = {**step.settings, "source": {"text": ""}, "device": msgspec.to_builtins(self.cards[step.card])}
            builds.append(
                structs.replace(_relocated(msgspec.convert(bare, Build), resolve), source=sources[step.source])
            )
        check_builds([build for build in builds if not _is_for_unknown_card(build)])
        return builds

    def restored_launch(self) -> Launches:
        if self.launches:
            return {kernel: _restored(launch) for kernel, launch in self.launches.items()}
        return None if self.launch is None else _restored(self.launch)


def _restored(plain: dict[str, Any]) -> Launch:
    launch = msgspec.convert(plain, Launch, str_keys=True)
    if not all(0 <= count < math.inf for count in launch.trips.values()):
        raise ValueError("a loop's trips cannot be negative")
    return launch


def absolute_path(path: str, folder: Path) -> str:
    """By the names alone: to ask the system about a stranger's path could make it call another machine."""
    return os.path.normpath(folder.absolute() / path)


def _is_for_unknown_card(build: Build) -> bool:
    """An import may be for a card of which only the name is known. It has no source, and cannot be built."""
    card = build.device
    return not build.source.text and card == Device(card.name, card.name, "", "", "unknown", 0)


def _relocated(build: Build, relocate: Relocate) -> Build:
    folders = tuple(map(relocate, build.options.include_dirs))
    return structs.replace(build, options=structs.replace(build.options, include_dirs=folders))


def _moved_source(source: Source, relocate: Relocate) -> Source:
    parts = {
        name: tuple(_moved_source(part, relocate) for part in getattr(source, name))
        for name in ("headers", "before", "after")
    }
    return structs.replace(source, directory=relocate(source.directory), **parts)


def _with_language(source: Source) -> Source:
    """A translation that was saved with no language is one of Brook+."""
    return structs.replace(source, language="brook") if source.original and source.language == "opencl" else source
