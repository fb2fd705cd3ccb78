"""A mistake on a line that the parser would misread."""

import itertools
from collections.abc import Sequence
from pathlib import Path

from kernelscope.errors import ArgumentError


def refuse_spaced_devices(words: Sequence[str]) -> None:
    """In ``--devices Turks Cypress``, the second would be taken for a file, or for nothing."""
    for place, word in enumerate(words):
        flag, _, attached = word.partition("=")
        if flag in ("-d", "--devices"):
            rest = [attached] * bool(attached) + list(words[place + 1 :])
            names = list(itertools.takewhile(lambda each: not each.startswith("-"), rest))
            cards = list(itertools.takewhile(_is_device, names)) if len(names) > 1 else []
            if len(cards) > 1 and not _is_device(" ".join(cards[:2])):
                value = ",".join(cards)
                quote = '"' * (" " in value)
                raise ArgumentError(f"Put a comma between devices, as in --devices {quote}{value}{quote}.")


def _is_device(name: str) -> bool:
    from kernelscope.devices import select_devices

    try:
        return bool(select_devices(name)) and not Path(name).is_file()
    except ArgumentError:
        return False
