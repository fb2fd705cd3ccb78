"""Find cards by chip, card or family name."""

import csv
import difflib
import functools
import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from kernelscope.devices.device import Device
from kernelscope.errors import ArgumentError

_BRANDS = re.compile(r"\b(amd|ati|nvidia|radeon|geforce|instinct|tesla)(?![a-z])|\((tm|r)\)")


@functools.cache
def catalogue() -> tuple[Device, ...]:
    """Every known card, oldest first."""
    with Path(__file__).with_name("cards.csv").open(encoding="utf-8", newline="") as file:
        rows = [{key: value for key, value in row.items() if value} for row in csv.DictReader(file)]
    return tuple(msgspec.convert(rows, list[Device], strict=False))


def device_names() -> list[str]:
    """The names to offer for completion."""
    return list(dict.fromkeys(name for card in catalogue() for name in (card.codename, card.name)))


def find_device(name: str) -> Device:
    """The card with this card, chip or processor name. Of several with one chip, the first listed."""
    for field in ("name", "codename", "llvm_cpu"):
        for card in catalogue():
            if _key(getattr(card, field)) == _key(name):
                return card
    known = {_key(known): known for known in device_names()}
    near = [key for key in known if _key(name) and _key(name) in key]
    near += difflib.get_close_matches(_key(name), known, 3, 0.5)
    names = [known[key] for key in dict.fromkeys(near)][:3]
    hint = f" Did you mean {' or '.join(names)}?" if names else ""
    raise ArgumentError(f"Unknown device {name!r}.{hint} `kernelscope devices` lists them all.")


def select_devices(names: str | Iterable[str]) -> dict[str, Device]:
    """Cards by the name that the user gave, from a list or from names separated by commas."""
    items = list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]
    if not all(isinstance(item, str) for item in items):
        raise ArgumentError(f'devices must be names, as in "Turks,Cypress", not {names!r}.')
    given = [name.strip() for item in items for name in str(item).split(",") if name.strip()]
    if not given:
        raise ArgumentError("No device is named. Try Turks,Cypress; `kernelscope devices` lists them all.")
    return {name: find_device(name) for name in given}


def _key(name: str) -> str:
    return re.sub(r"[\W_]", "", _BRANDS.sub("", name.lower()))
