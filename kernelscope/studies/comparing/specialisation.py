"""Recognise kernels that are one general kernel with some of its arguments fixed."""

import ast
import contextlib
from collections.abc import Sequence

from kernelscope.languages.c.tokens import Token
from kernelscope.records.listing import Signature
from kernelscope.results.kernel import KernelResult

Arguments = dict[str, int | float]


def extra_arguments(whole: Signature, part: Signature) -> list[str]:
    """The scalar arguments of the general kernel that the specialised one does without."""
    kept = {argument.name for argument in part.arguments}
    return [argument.name for argument in whole.arguments if argument.space == "value" and argument.name not in kept]


def fixed_arguments(whole: Signature, part: Signature, built: KernelResult) -> Arguments | None:
    """The values at which ``whole`` does what ``part`` does: by their text, else by a number in the part's name.

    ``built`` is any kernel of their source.
    """
    extra = extra_arguments(whole, part)
    if not extra:
        return None
    general, special = (built.outline.kernel(each.name) for each in (whole, part))
    bodies = [built.text.tokens_in(*each.body) for each in (general, special) if each]
    if len(bodies) == 2 and (found := _substitution(bodies[0], bodies[1], extra)):
        return found
    suffix = part.name.removeprefix(whole.name).lstrip("_")
    return {extra[0]: int(suffix)} if len(extra) == 1 and suffix.isdecimal() else None


def find_splits(signatures: Sequence[Signature], built: KernelResult) -> dict[str, list[str]]:
    """Each kernel that has two or more specialised forms, with their names."""
    splits = {}
    for whole in signatures:
        names = {argument.name for argument in whole.arguments}
        fewer = (part for part in signatures if {argument.name for argument in part.arguments} < names)
        if len(parts := [part.name for part in fewer if fixed_arguments(whole, part, built)]) > 1:
            splits[whole.name] = parts
    return splits


def _substitution(general: Sequence[Token], special: Sequence[Token], extra: Sequence[str]) -> Arguments | None:
    if len(general) != len(special):
        return None
    values: Arguments = {}
    for word, other in ((a.text, b.text) for a, b in zip(general, special, strict=True)):
        if word != other:
            number = _number(other)
            if word not in extra or number is None or values.setdefault(word, number) != number:
                return None
    return values


def _number(literal: str) -> int | float | None:
    digits = literal.lower().rstrip("ul" if literal.lower().startswith("0x") else "ulf")
    with contextlib.suppress(ValueError, SyntaxError):
        if isinstance(value := ast.literal_eval(digits), int | float):
            return value
    return None
