"""``restrict``: which points of a sweep or a tuning space count."""

import ast
import inspect
import math
import numbers
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from kernelscope.errors import ArgumentError
from kernelscope.records.launch import Launches, each_launch, local_size_of
from kernelscope.records.options import Options
from kernelscope.records.space import Rule, Value
from kernelscope.records.variants import GROUP_SIZE, Variant
from kernelscope.results.columns import COLUMNS
from kernelscope.results.conditions import Condition, values_of
from kernelscope.results.kernel import KernelResult

Restrict = str | Callable[..., object] | Sequence[str | Callable[..., object]] | None
"""A condition, a function of a dict of the values or of the values by name, or a list of those."""


class Restriction:
    """``rules`` need only a point. A condition on the device, or on a figure, must wait for that.

    Conditions may also name the macros that ``options`` define, and the scalar arguments of the launch.
    """

    def __init__(self, restrict: Restrict, axes: Sequence[str], options: Options, launch: Launches) -> None:
        self.rules: list[Rule] = []
        self._later: list[Condition] = []
        self._axes = frozenset(axes)
        self._constants = {name: value for name, value in _constants(options, launch) if name not in COLUMNS}
        items = restrict if isinstance(restrict, list | tuple) else [] if restrict is None else [restrict]
        for item in items:
            if callable(item):
                self.rules.append(_function_rule(item, axes))
            elif isinstance(item, str):
                for condition in Condition(item, [*axes, *self._constants]).parts():
                    self._add(condition)
            else:
                raise ArgumentError(
                    f'restrict must be a condition such as "A * B <= 256", a function, or a list of them, not {item!r}.'
                )
        self.text = " and ".join(f"`{x}`" if isinstance(x, str) else "the function given" for x in items)

    @property
    def names(self) -> frozenset[str]:
        """All that it may read."""
        return frozenset(name for each in self.rules for name in each.names).union(*(x.names for x in self._later))

    def admits(self, device: str, values: Mapping[str, Value]) -> bool:
        """False if the point is ruled out for this device, whatever its build would show."""
        known = self._known(values) | {"device": device} if self._later else {}
        return not any(condition.fails(known) for condition in self._later)

    def unmet(self, row: KernelResult) -> str | None:
        """A condition that a row does not meet. One that failed to build has no figures to judge."""
        if not (row.ok and self._later):
            return None
        known = {**values_of(row), **self._known(dict(row.variant.values))}
        return next((condition.text for condition in self._later if not condition.holds(known)), None)

    def _add(self, condition: Condition) -> None:
        names = frozenset(condition.names) - self._constants.keys() | self._axes.intersection(condition.names)
        if not names <= self._axes:
            self._later.append(condition)
        elif GROUP_SIZE in names:  # which may be arithmetic on any other axis
            self.rules.append(Rule(self._axes, lambda values: condition.holds(self._known(values))))
        else:
            self.rules.append(Rule(names, lambda values: condition.holds({**self._constants, **values})))

    def _known(self, values: Mapping[str, Value]) -> dict[str, Any]:
        """A group size such as 16x16 counts as its work-items."""
        size = local_size_of(None, Variant(tuple(values.items())))
        return {**self._constants, **values, **({GROUP_SIZE: math.prod(size)} if size else {})}


def _constants(options: Options, launch: Launches) -> Iterator[tuple[str, Value]]:
    for each in each_launch(launch):
        yield from ((name, float(value)) for name, value in each.args.items() if isinstance(value, numbers.Real))
    for word in options.macros:
        name, equals, text = word[2:].partition("=")
        if word.startswith("-D") and name.isidentifier():
            yield name, _number(text) if equals else 1


def _number(text: str) -> Value:
    try:
        value = ast.literal_eval(text)
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        return text
    return value if isinstance(value, int | float) else text


def _function_rule(function: Callable[..., object], axes: Sequence[str]) -> Rule:
    """Kernel Tuner's users write both ``lambda p: p["A"] > 1`` and ``lambda A, B: A > B``."""
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except (TypeError, ValueError):
        parameters = [inspect.Parameter("values", inspect.Parameter.POSITIONAL_ONLY)]
    takes_all = any(each.kind is each.VAR_KEYWORD for each in parameters)
    plain = [each for each in parameters if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL)]
    named = [each.name for each in plain if each.name in axes]
    unknown = [each.name for each in plain if each.name not in axes and each.default is each.empty]
    takes_dict = not (named or takes_all) and len(unknown) <= 1 and bool(parameters)
    if unknown and not takes_dict:
        raise ArgumentError(
            f"A function in restrict takes {unknown[0]!r}, which is not swept. It must take one dict of the values, "
            f"or some of these by name: {', '.join(axes) or 'none'}."
        )
    names = frozenset(axes if takes_dict or takes_all else named)

    def allows(values: Mapping[str, Value]) -> bool:
        own = {name: values[name] for name in axes if name in names and name in values}
        try:
            return bool(function(own) if takes_dict else function(**own))
        except ZeroDivisionError:
            return False
        except Exception as error:
            label = Variant(tuple(own.items())).label
            raise ArgumentError(f"A function in restrict failed on {label}: {error!r}.") from error

    return Rule(names, allows)
