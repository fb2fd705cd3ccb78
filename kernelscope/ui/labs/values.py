"""Grade an answer that is a Python value: a number, a word, a dict or a function."""

import math
import numbers
import reprlib
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
import pandas as pd

from kernelscope.ui.labs.hints import reject, require
from kernelscope.ui.labs.session import is_mistyped, variables

Mistakes = Mapping[str, float]
"""Hints, each with the wrong value that it fits. The first that fits is given."""


@dataclass(frozen=True)
class ValueAnswer:
    """A value of the student's, and what hints call it."""

    label: str
    value: object

    @staticmethod
    def named(variable: str) -> "ValueAnswer":
        """The value of one of the notebook's variables."""
        require(not is_mistyped(variable), f"The cell that sets `{variable}` has a syntax error. Mend it, and run it.")
        require(variable in variables(), f"There is no `{variable}`. Run the task's cell, and keep that name.")
        return ValueAnswer(variable, variables()[variable])

    def __call__(self, *args: object) -> "ValueAnswer":
        """What the student's function returns."""
        if not callable(self.value):
            reject(f"`{self.label}` must be a function, and it is {self._shown}.")
        label = f"{self.label}({', '.join(map(repr, args))})"
        try:
            result = self.value(*args)
        except Exception as error:
            reject(f"`{label}` raises {type(error).__name__}: {error}. Call it in a cell of your own to see where.")
        require(result is not None, f"`{label}` is still None. Fill in the function, and have it return the answer.")
        return ValueAnswer(label, result)

    def entries(self, keys: Collection[str]) -> dict[str, "ValueAnswer"]:
        """The values of a dict, which must have just these keys."""
        if not isinstance(self.value, Mapping | pd.Series):
            reject(f"`{self.label}` must be a dict, and it is {self._shown}.")
        given = dict(self.value.items())
        require(given, f"`{self.label}` is still empty.")
        wanted = f"`{self.label}` must have the keys {', '.join(map(repr, keys))}"
        for key in keys:
            require(key in given, f"{wanted}, and it lacks {key!r}.")
        for other in given:
            require(other in keys, f"{wanted}, and it also has {other!r}.")
        return {key: ValueAnswer(f"{self.label}[{key!r}]", given[key]) for key in keys}

    def text(self) -> str:
        """Without the spaces around it."""
        self._require_set()
        if not isinstance(self.value, str):
            reject(f"`{self.label}` must be text in quotes, and it is {self._shown}.")
        return self.value.strip()

    def number(self) -> float:
        """It must be one finite number, of any type."""
        self._require_set()
        value = self.value[()] if isinstance(self.value, np.ndarray) else self.value
        require(not isinstance(value, str), f"`{self.label}` is the text {self._shown}. Give a number, with no quotes.")
        if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
            reject(f"`{self.label}` must be one number, and it is {self._shown}.")
        try:
            number = float(value)
        except OverflowError:
            number = math.inf
        require(math.isfinite(number), f"`{self.label}` is {number}. Look for a missing value, or a division by 0.")
        return number

    def expect(self, right: float, hint: str, mistakes: Mistakes | None = None, *, tolerance: float = 1e-9) -> None:
        """It must be this number. ``hint`` is for a wrong one that is none of the ``mistakes``."""
        given = self.number()
        if abs(given - right) > tolerance:
            fitting = (text for text, wrong in (mistakes or {}).items() if abs(given - wrong) <= tolerance)
            reject(f"`{self.label}` is {given:g}. {next(fitting, hint)}")

    def expect_share(
        self, right: float, hint: str, mistakes: Mistakes | None = None, *, tolerance: float = 1e-9
    ) -> None:
        """As :meth:`expect`, for a share from 0 to 1."""
        given = self.number()
        if abs(given / 100 - right) <= tolerance:
            hint = "That is a percentage. Give a share from 0 to 1."
        elif not 0 <= given <= 1:
            hint = f"A share lies from 0 to 1. {hint}"
        self.expect(right, hint, mistakes, tolerance=tolerance)

    def _require_set(self) -> None:
        require(self.value is not None, f"`{self.label}` is still None. Fill in the task's cell, and run it.")

    @property
    def _shown(self) -> str:
        is_plain = isinstance(self.value, str | numbers.Number | None)
        return reprlib.repr(self.value) if is_plain else f"of type {type(self.value).__name__}"
