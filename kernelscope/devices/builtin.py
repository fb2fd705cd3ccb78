"""The cards and processors that kernelscope knows by itself, and how their names are matched."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from msgspec import structs

from kernelscope.records.base import Record
from kernelscope.records.device import Device
from kernelscope.records.tables import read_table

_BRANDS = re.compile(r"\b(amd|ati|nvidia|radeon|geforce|instinct|tesla)(?![a-z])|\((tm|r)\)")
_SERIES = re.compile(r"^(hd|rx|r9|rtx|gtx|firestream)(?=.*[a-z\d]{4})")
_BOARD = re.compile(r"\b(sxm\d?|hbm\w*|\d+ ?gb)\b")
_SM = re.compile(r"sm(\d{2,3})([af]?)")


class _Processor(Record, frozen=True):
    llvm_cpu: str
    target: str
    family: str
    wavefront: int
    lds_bytes: int
    max_workgroup: int
    chips: str = ""
    """The names of chips that have no card in the catalogue."""


@functools.cache
def builtin_cards() -> tuple[Device, ...]:
    return read_table(Path(__file__).with_name("cards.csv"), Device)


@functools.cache
def processors() -> dict[str, Device]:
    """A device with no rates, under each name of each processor."""
    devices = {}
    for row in read_table(Path(__file__).with_name("processors.csv"), _Processor):
        facts = structs.asdict(row)
        for name in (row.llvm_cpu, *facts.pop("chips").split()):
            devices[name] = Device(name=name, codename=name, **facts)
    return devices


def match_device(name: str, cards: Sequence[Device]) -> Device | None:
    """The card or processor of this name. Of several cards with one chip, the first."""
    wanted = name_key(name)
    for field in ("name", "codename"):
        for card in cards:
            if name_key(getattr(card, field)) == wanted:
                return card
    bare = next((device for known, device in processors().items() if name_key(known) == wanted), None)
    for card in builtin_cards():
        if name_key(card.llvm_cpu) == wanted:
            # A card lends its rates to its processor's name, but not the group limit of its old driver.
            return structs.replace(card, max_workgroup=bare.max_workgroup) if bare else card
    short = _short_key(name)
    return bare or next((card for card in cards if short and _short_key(card.name) == short), None) or _sm(wanted)


@functools.lru_cache(maxsize=1024)
def name_key(name: str) -> str:
    """A name without its case, brands and punctuation."""
    return re.sub(r"[\W_]", "", _BRANDS.sub("", name.lower()) or name.lower())


def _short_key(name: str) -> str:
    """What people call a card: "4090" for the GeForce RTX 4090, "H100" for the H100 SXM5 80GB."""
    return _SERIES.sub("", name_key(_BOARD.sub("", name.lower())))


def _sm(key: str) -> Device | None:
    """Any name of NVIDIA's form: ptxas decides later whether it exists."""
    if not (parts := _SM.fullmatch(key)):
        return None
    name = f"sm_{parts[1]}{parts[2]}"
    if parts[2] and (base := match_device(f"sm_{parts[1]}", ())):
        return structs.replace(base, llvm_cpu=name)
    return structs.replace(processors()["sm_90"], name=name, codename=name, llvm_cpu=name, family="unknown")
