"""A check that fails raises an AssertionError, whose message is a hint for the student."""

import textwrap
from typing import NoReturn

_WIDTH = 88  # JupyterLab would break a longer line in the middle of a word


def reject(hint: str) -> NoReturn:
    """IPython shows the hint alone: a traceback would bury it, and show the check's source."""
    error = AssertionError(hint)
    vars(error)["_render_traceback_"] = lambda: [textwrap.fill(x, _WIDTH) for x in f"Not yet. {hint}".split("\n")]
    raise error from None


def require(condition: object, hint: str) -> None:
    """As ``assert``, with no traceback."""
    if not condition:
        reject(hint)
