"""The sizes of a run. One that no flag gives is taken from a variable or from ``--data``, and the output says so."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any

_MAX_LENGTH = 60


@dataclass(frozen=True)
class RunSizes:
    """``notes`` name each size that the line does not show."""

    global_size: Any = None
    local_size: Any = None
    notes: tuple[str, ...] = ()

    @property
    def pair(self) -> tuple[Any, Any]:
        return self.global_size, self.local_size


def run_sizes(
    given: tuple[str | None, str | None], swept: Collection[str], data: Mapping[str, Any], variables: Mapping[str, Any]
) -> RunSizes:
    """``given`` are the global and the local size of the flags. They outrank ``data``, and that the variables."""
    sizes, notes = [], []
    for name, size in zip(("global_size", "local_size"), given, strict=True):
        found = data.get(name, variables.get(name))
        if size or found is None or (name == "local_size" and "work_group_size" in swept):
            sizes.append(size)
            continue
        sizes.append(found.tolist() if hasattr(found, "tolist") else found)  # in a file, a size is an array
        origin = f"{name} in --data" if name in data else f"the Python variable {name}"
        words = name.split("_")
        notes.append(f"The {' '.join(words)} is {_text(sizes[-1])}, from {origin}. --{'-'.join(words)} overrides it.")
    return RunSizes(sizes[0], sizes[1], tuple(notes))


def _text(size: Any) -> str:
    if callable(size):
        return "a function of the swept values"
    text = "x".join(map(str, size)) if isinstance(size, list | tuple) else str(size)
    return text if len(text) <= _MAX_LENGTH else f"{text[: _MAX_LENGTH - 1]}…"
