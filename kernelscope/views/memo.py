"""Remember what was drawn for recent listings and cells, so that running a cell again is quick."""

import hashlib
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

import msgspec

from kernelscope.api.report import Report
from kernelscope.views.subject import Subject

_MAX_CHARACTERS = 8 << 20
_MAX_CELLS = 8

_TEXTS: OrderedDict[Hashable, str] = OrderedDict()
_CELLS: OrderedDict[Hashable, list[dict[str, Any]]] = OrderedDict()


def remembered(subject: Subject, view: Hashable, draw: Callable[[], str]) -> str:
    """What ``draw`` gives, which must depend on ``subject`` and ``view`` alone."""
    if (fingerprint := subject.fingerprint) is None:
        return draw()
    return remembered_text((fingerprint, view), draw)


def remembered_text(key: Hashable, draw: Callable[[], str]) -> str:
    """What ``draw`` gives, which must depend on ``key`` alone."""
    if key not in _TEXTS:
        _TEXTS[key] = draw()
        while len(_TEXTS) > 1 and sum(map(len, _TEXTS.values())) > _MAX_CHARACTERS:
            _TEXTS.popitem(last=False)
    return _TEXTS[key]


def remembered_cell(report: Report, view: Hashable, draw: Callable[[], list[dict[str, Any]]]) -> list[dict[str, Any]]:
    """The outputs that ``draw`` gives for a report that is fresh from its builds. They must not be changed."""
    if report.launch or report.studies:
        return draw()
    digest = hashlib.blake2b()
    for entry in report.entries:
        digest.update(msgspec.msgpack.encode(entry))
    key = (digest.digest(), Path.cwd(), view)  # the output's record has paths relative to the folder
    if key not in _CELLS:
        _CELLS[key] = draw()
        if len(_CELLS) > _MAX_CELLS:
            _CELLS.popitem(last=False)
    return _CELLS[key]
