"""Let a value show itself in a notebook, though the views lie in a later layer."""

from collections.abc import Callable

_show: Callable[[object], None] = print


class Displayable:
    """IPython shows it with the function last given to :func:`show_with`."""

    __slots__ = ()

    def _ipython_display_(self) -> None:
        _show(self)


def show_with(show: Callable[[object], None]) -> None:
    global _show
    _show = show
