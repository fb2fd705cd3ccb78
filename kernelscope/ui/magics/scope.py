"""The Python variables that a magic reads and binds."""

import contextlib
import inspect
from collections import ChainMap
from collections.abc import Iterator, MutableMapping
from typing import Any

from kernelscope.errors import briefly_interrupted
from kernelscope.ui.magics.line import bound_names

_DISPATCHERS = ("run_line_magic", "run_cell_magic")


class Scope(ChainMap[str, Any]):
    """A function's locals hide the notebook's variables. Results go to the notebook, since locals cannot be set."""

    def __setitem__(self, name: str, value: Any) -> None:
        self.maps[-1][name] = value


@contextlib.contextmanager
def magic_scope(line: str, notebook: MutableMapping[str, Any]) -> Iterator[Scope]:
    """For one run of a magic. If it fails, earlier results lose their names, or they would pass for its own."""
    scope = Scope(_callers_locals(notebook), notebook)
    earlier = {name: notebook[name] for name in bound_names(line, scope) if _is_result(notebook.get(name))}
    try:
        with briefly_interrupted():
            yield scope
    except BaseException:
        for name, result in earlier.items():
            if notebook.get(name) is result:
                del notebook[name]
        raise


def _callers_locals(notebook: MutableMapping[str, Any]) -> dict[str, Any]:
    """What IPython's own expansion sees. Its ``needs_local_scope`` gives that to line magics only."""
    frame = inspect.currentframe()
    while frame and frame.f_code.co_name not in _DISPATCHERS:
        frame = frame.f_back
    caller = frame and frame.f_back
    return dict(caller.f_locals) if caller and caller.f_locals is not notebook else {}


def _is_result(value: object) -> bool:
    return type(value).__module__.startswith("kernelscope.")
