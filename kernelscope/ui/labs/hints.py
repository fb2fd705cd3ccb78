"""A check that fails raises an AssertionError, whose message is a hint for the student."""

from typing import NoReturn


def reject(hint: str) -> NoReturn:
    """IPython shows the hint alone: a traceback would bury it, and show the check's source."""
    error = AssertionError(hint)
    vars(error)["_render_traceback_"] = lambda: [f"Not yet. {hint}"]
    raise error from None


def require(condition: object, hint: str) -> None:
    """As ``assert``, with no traceback."""
    if not condition:
        reject(hint)
