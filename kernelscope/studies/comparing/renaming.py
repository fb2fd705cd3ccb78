"""Read an instruction without the names and addresses that a compiler is free to choose."""

import functools
import re
from collections.abc import Callable

from kernelscope.targets.architecture import syntax_of


@functools.cache
def anonymiser(target: str) -> Callable[[str], str]:
    """By the target's patterns. Without any, text is compared as it is."""
    syntax = syntax_of(target)
    if not (syntax.registers and syntax.layout):
        return str
    registers, layout = (re.compile("|".join(patterns)) for patterns in (syntax.registers, syntax.layout))
    return lambda text: " ".join(registers.sub("_", layout.sub("", text)).split())
