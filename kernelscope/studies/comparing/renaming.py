"""Read an instruction without the names and addresses that a compiler is free to choose."""

import functools
import re
import tomllib
from collections.abc import Callable
from importlib import resources


@functools.cache
def anonymiser(target: str) -> Callable[[str], str]:
    """By the patterns in the target's ``renaming.toml``. Without that file, text is compared as it is."""
    path = resources.files("kernelscope.targets") / target / "renaming.toml"
    if not path.is_file():
        return str
    patterns = tomllib.loads(path.read_text(encoding="utf-8"))
    registers, layout = (re.compile("|".join(patterns[key])) for key in ("registers", "layout"))
    return lambda text: " ".join(registers.sub("_", layout.sub("", text)).split())
