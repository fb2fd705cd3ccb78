"""Conditions on statistics, such as ``scratch_bytes == 0 and occupancy >= 0.5``.

The syntax is a small part of Python's, but the text is only parsed, and never run. A figure that is unknown
makes whatever depends on it unknown, and an unknown condition is not met.
"""

import ast
import difflib
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from kernelscope.errors import ArgumentError, RequirementError
from kernelscope.results.columns import COLUMNS
from kernelscope.results.kernel import KernelResult

Values = Mapping[str, Any]
"""A row of the statistics, with None for what is unknown."""
_Term = Callable[[Values], Any]

_MAX_LENGTH = 2000
_MAX_LISTED = 20
_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: math.pow,
    ast.BitAnd: lambda a, b: int(a) & int(b),
    ast.BitOr: lambda a, b: int(a) | int(b),
    ast.LShift: lambda a, b: math.ldexp(a, int(b)),
    ast.RShift: lambda a, b: a // math.pow(2, b),
}
_FUNCTIONS: dict[str, Callable[..., float]] = {"min": min, "max": max, "abs": abs}
_COMPARISONS: dict[type, Callable[[Any, Any], bool]] = {
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class Condition:
    """A condition on the columns of ``stats`` and on ``macros``. Raises ArgumentError if it cannot be read."""

    def __init__(self, text: str, macros: Iterable[str] = ()) -> None:
        if not isinstance(text, str) or len(text) > _MAX_LENGTH:
            raise ArgumentError(f"A condition must be text of at most {_MAX_LENGTH} characters.")
        self.text = " ".join(text.split())
        self._known = [*COLUMNS, *macros]
        self._names: dict[str, None] = {}
        try:
            self._tree = ast.parse(self.text, mode="eval").body
            self._test = self._truth(self._tree)
        except (SyntaxError, RecursionError, MemoryError):
            hint = " (write and, or and not, as in Python)" * any(mark in self.text for mark in ("&&", "||"))
            raise self._refusal(f"its syntax is wrong{hint}") from None

    @property
    def names(self) -> list[str]:
        """The columns and macros that it reads."""
        return list(self._names)

    def parts(self) -> list["Condition"]:
        """Those that its ``and`` joins."""
        if not (isinstance(self._tree, ast.BoolOp) and isinstance(self._tree.op, ast.And)):
            return [self]
        return [Condition(ast.unparse(part), self._known[len(COLUMNS) :]) for part in self._tree.values]

    def holds(self, values: Values) -> bool:
        return self._test(values) is True

    def fails(self, values: Values) -> bool:
        """Whether it is false, whatever the unknown values may be."""
        return self._test(values) is False

    def enforce(self, rows: Sequence[KernelResult]) -> None:
        """Raise RequirementError, which lists the rows that fail, unless there are none."""
        failures = [self._failure(values) for values in map(values_of, rows) if not self.holds(values)]
        if failures:
            more = [f"  and {len(failures) - _MAX_LISTED} more"] if len(failures) > _MAX_LISTED else []
            headline = f"{len(failures)} of {len(rows)} rows do not meet `{self.text}`:"
            raise RequirementError("\n".join([headline, *failures[:_MAX_LISTED], *more]))

    def _failure(self, row: Values) -> str:
        figures = ", ".join(f"{name} is {_shown(row.get(name))}" for name in self._names)
        status = "" if row["status"] == "ok" else f" ({row['status']})"
        variant = f", {row['variant']}" if len(self._known) > len(COLUMNS) else ""
        return f"  {row['kernel']} on {row['device']}{variant}{status}: {figures}"

    def _truth(self, node: ast.expr) -> _Term:
        """A term that gives True, False or None."""
        match node:
            case ast.BoolOp(op=op, values=parts):
                return _combined([self._truth(part) for part in parts], decisive=isinstance(op, ast.Or))
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return _applied(operator.not_, self._truth(operand))
            case ast.Compare(
                left=left, ops=[ast.In() | ast.NotIn() as op], comparators=[ast.Tuple() | ast.List() as of]
            ):
                found = _combined([self._compared(operator.eq, left, item) for item in of.elts], decisive=True)
                return found if isinstance(op, ast.In) else _applied(operator.not_, found)
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _COMPARISONS for op in ops):
                pairs = zip(ops, [left, *rest], rest, strict=False)
                return _combined([self._compared(_COMPARISONS[type(op)], a, b) for op, a, b in pairs], decisive=False)
            case ast.Name() | ast.BinOp() if not any(getattr(each, "id", "") in COLUMNS for each in ast.walk(node)):
                return _applied(bool, self._number(node))  # a macro that is a switch
        raise self._refusal(f"`{ast.unparse(node)}` is not a comparison")

    def _compared(self, test: Callable[[Any, Any], bool], left: ast.expr, right: ast.expr) -> _Term:
        if {_is_text(left), _is_text(right)} == {True, False}:
            raise self._refusal(f"`{ast.unparse(left)}` and `{ast.unparse(right)}` are text and a number")
        # A macro's 0.5 is text when it comes from a command line.
        read = self._number if False in (_is_text(left), _is_text(right)) else self._value
        return _applied(test, read(left), read(right))

    def _value(self, node: ast.expr) -> _Term:
        match node:
            case ast.Constant(value=int() | float() | str() as constant):
                return lambda _: constant
            case ast.Name(id=name) if name in self._known:
                self._names[name] = None
                return lambda values: values.get(name)
            case ast.Name(id=name):
                near = [x for word in (name, name.lower()) for x in difflib.get_close_matches(word, self._known, 1)]
                macros = ", ".join(self._known[len(COLUMNS) :][:_MAX_LISTED])
                hint = f"the nearest is {near[0]}" if near else "text needs quotes"
                hint += f"; the macros are {macros}" * bool(macros)
                raise self._refusal(f"there is no column named {name} ({hint})")
            case ast.UnaryOp(op=ast.USub(), operand=operand):
                return _applied(operator.neg, self._number(operand))
            case ast.BinOp(op=ast.Pow(), right=ast.BinOp(op=ast.Pow())):
                pass  # a tower of powers has no finite value
            case ast.Call(func=ast.Name(id=name), args=[_, *_] as given, keywords=[]) if name in _FUNCTIONS:
                return _applied(_FUNCTIONS[name], *map(self._number, given))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _ARITHMETIC:
                return _applied(_ARITHMETIC[type(op)], self._number(left), self._number(right))
        raise self._refusal(f"`{ast.unparse(node)}` is not a column, a number or quoted text")

    def _number(self, node: ast.expr) -> _Term:
        if _is_text(node):
            raise self._refusal(f"`{ast.unparse(node)}` is text, which has no arithmetic")
        term = self._value(node)
        return term if isinstance(node, ast.BinOp) else _applied(float, term)

    def _refusal(self, reason: str) -> ArgumentError:
        example = "scratch_bytes == 0 and occupancy >= 0.5"
        return ArgumentError(f"Cannot use the condition {self.text!r}: {reason}. One that works is {example!r}.")


def values_of(row: KernelResult) -> Values:
    return {**dict(row.variant.values), **row.figures}


def _is_text(node: ast.expr) -> bool | None:
    """None for a macro, which may be either."""
    if isinstance(node, ast.Name):
        return COLUMNS[node.id].dtype == "string" if node.id in COLUMNS else None
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _applied(function: Callable[..., Any], *terms: _Term) -> _Term:
    def evaluate(values: Values) -> Any:
        arguments = [term(values) for term in terms]
        try:
            return None if None in arguments else function(*arguments)
        except (TypeError, ValueError, ArithmeticError):
            return None

    return evaluate


def _combined(terms: list[_Term], *, decisive: bool) -> _Term:
    """``or`` if one True decides, ``and`` if one False does."""

    def evaluate(values: Values) -> bool | None:
        results = [term(values) for term in terms]
        return decisive if decisive in results else None if None in results else not decisive

    return evaluate


def _shown(value: object) -> str:
    return "unknown" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value)
