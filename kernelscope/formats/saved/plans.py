"""The builds of a report, with each source and card stated once and no path of the machine."""

import dataclasses
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from msgspec import structs

from kernelscope.api.report import Entry
from kernelscope.records.base import Record
from kernelscope.records.builds import Build
from kernelscope.records.device import Device
from kernelscope.records.launch import Launch
from kernelscope.records.provenance import relative_path
from kernelscope.records.source import Source
from kernelscope.records.variants import Variant

Relocate = Callable[[str], str]


class Step(Record, frozen=True):
    """One build. ``source`` and ``card`` index the plan's lists; ``settings`` are the other fields of a Build."""

    device: str
    source: int
    card: int
    variant: Variant = Variant()
    settings: dict[str, Any] = {}  # noqa: RUF012 (msgspec copies an empty default)


class Plan(Record, frozen=True):
    """All that a report was built from. Its paths are relative."""

    sources: tuple[Source, ...]
    cards: tuple[Device, ...]
    steps: tuple[Step, ...]
    launch: dict[str, Any] | None = None

    @staticmethod
    def of(entries: Sequence[Entry], launch: Launch | None, folder: Path) -> "Plan":
        sources: dict[Source, int] = {}
        cards: dict[Device, int] = {}
        steps = []
        for entry in entries:
            build = entry.build
            moved = _relocated(structs.replace(build, source=Source("")), lambda path: relative_path(path, folder))
            settings = msgspec.to_builtins(moved)
            del settings["source"], settings["device"]
            places = sources.setdefault(build.source, len(sources)), cards.setdefault(build.device, len(cards))
            steps.append(Step(entry.device, *places, entry.variant, settings))
        portable = tuple(_moved_source(source, lambda path: relative_path(path, folder)) for source in sources)
        return Plan(portable, tuple(cards), tuple(steps), _plain_launch(launch) if launch else None)

    def builds(self, folder: Path) -> list[Build]:
        """A build for each step, with its paths under ``folder``."""

        def resolve(path: str) -> str:
            return str((folder / path).resolve())

        sources = [_moved_source(source, resolve) for source in self.sources]
        builds = []
        for step in self.steps:
            bare = {**step.settings, "source": {"text": ""}, "device": msgspec.to_builtins(self.cards[step.card])}
            builds.append(
                structs.replace(_relocated(msgspec.convert(bare, Build), resolve), source=sources[step.source])
            )
        return builds

    def restored_launch(self) -> Launch | None:
        return msgspec.convert(self.launch, Launch, str_keys=True) if self.launch is not None else None


def _relocated(build: Build, relocate: Relocate) -> Build:
    folders = tuple(map(relocate, build.options.include_dirs))
    return structs.replace(build, options=structs.replace(build.options, include_dirs=folders))


def _moved_source(source: Source, relocate: Relocate) -> Source:
    parts = {
        name: tuple(_moved_source(part, relocate) for part in getattr(source, name))
        for name in ("headers", "before", "after")
    }
    return structs.replace(source, directory=relocate(source.directory), **parts)


def _plain_launch(launch: Launch) -> dict[str, Any]:
    """The models read no buffer, so arrays among the arguments are left out."""
    args = {name: value for name, value in launch.args.items() if np.ndim(value) == 0 or isinstance(value, tuple)}
    plain: dict[str, Any] = msgspec.to_builtins(dataclasses.replace(launch, args=args), str_keys=True, enc_hook=_plain)
    return plain


def _plain(value: object) -> object:
    return value.tolist() if isinstance(value, np.generic | np.ndarray) else str(value)
