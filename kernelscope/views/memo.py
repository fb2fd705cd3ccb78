"""Remember the text drawn for recent listings, so that running a cell again is quick."""

from collections import OrderedDict
from collections.abc import Callable, Hashable

from kernelscope.views.subject import Subject

_MAX_CHARACTERS = 8 << 20

_TEXTS: OrderedDict[Hashable, str] = OrderedDict()


def remembered(subject: Subject, view: Hashable, draw: Callable[[], str]) -> str:
    """What ``draw`` gives, which must depend on ``subject`` and ``view`` alone."""
    if (fingerprint := subject.fingerprint) is None:
        return draw()
    key = (fingerprint, view)
    if key not in _TEXTS:
        _TEXTS[key] = draw()
        while len(_TEXTS) > 1 and sum(map(len, _TEXTS.values())) > _MAX_CHARACTERS:
            _TEXTS.popitem(last=False)
    return _TEXTS[key]
