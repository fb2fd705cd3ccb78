"""What the student's IPython session holds: its variables, and the cells that it has run."""

import ast
from typing import Any

from IPython.core.interactiveshell import InteractiveShell

from kernelscope.errors import ArgumentError
from kernelscope.languages.c.tokens import code_tokens


def variables() -> dict[str, Any]:
    namespace: dict[str, Any] = _shell().user_ns
    return namespace


def is_mistyped(variable: str) -> bool:
    """Whether the last cell that was to set a variable has a syntax error, so that an older value is left."""
    starts = (f"{variable} =", f"{variable}=", f"def {variable}(")
    for cell in _cells():
        if not cell.startswith("%%") and any(line.startswith(starts) for line in cell.split("\n")):
            try:
                ast.parse(_shell().transform_cell(cell))  # type: ignore[no-untyped-call]
            except SyntaxError:
                return True
            break
    return False


def last_source_for(variable: str, kernel: str) -> str | None:
    """The body of the last cell magic that was meant to bind a variable, whether or not it did.

    That is one whose first line has the variable, or the very last with the kernel, if that one binds nothing.
    """
    is_last = True
    for cell in _cells():
        line, _, body = cell.partition("\n")
        magic, *words = line.replace("=", " ").split() or [""]
        if magic.startswith("%%") and variable in words:
            return body
        if is_last and magic == "%%clkernel" and any(token.text == kernel for token in code_tokens(body)):
            if not any(word == "--name" or word.startswith("-n") for word in words):
                return body
            is_last = False
    return None


def _cells() -> list[str]:
    """The latest first."""
    history = _shell().history_manager
    return [cell.lstrip() for cell in reversed(history.input_hist_raw if history else [])]


def _shell() -> InteractiveShell:
    if not InteractiveShell.initialized():
        raise ArgumentError("A check reads the variables of a notebook. Run it in a cell.")
    return InteractiveShell.instance()
