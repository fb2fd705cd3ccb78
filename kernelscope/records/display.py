"""Let a value show itself in a notebook, or write itself as a page, though the views lie in a later layer."""

import os
from collections.abc import Callable

from kernelscope.records.files import write_text

_show: Callable[[object], None] = print
_page: Callable[[object], str] = repr


class Displayable:
    """IPython shows it with the function last given to :func:`show_with`."""

    __slots__ = ()

    def _ipython_display_(self) -> None:
        _show(self)


class Exportable(Displayable):
    """It can also be a page of its own."""

    __slots__ = ()

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """One HTML page that needs no network. It is also written to ``path``, if that is given."""
        return write_text(path, _page(self))


def show_with(show: Callable[[object], None], page: Callable[[object], str]) -> None:
    global _show, _page
    _show, _page = show, page
