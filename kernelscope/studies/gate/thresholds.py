"""By how much each figure may get worse than its baseline's."""

import difflib
import math
import numbers
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kernelscope.errors import ArgumentError
from kernelscope.records.text import quoted

TIME = "time"
JUDGED = (TIME, "spills", "scratch_bytes")
"""What is judged unless the user says otherwise. A faster kernel often takes more of the others."""
FIGURES = (*JUDGED, "vgprs", "sgprs", "agprs", "lds_bytes", "occupancy", "alu", "fetch", "write", "code_bytes")
MODELLED = (TIME, "occupancy")

ThresholdsLike = float | str | Iterable[str] | Mapping[str, float | str | None]
_USAGE = "A threshold looks like 5%, time=10%, vgprs=0% or spills=off"


@dataclass(frozen=True)
class Thresholds:
    """``given`` has shares of the baseline's figure, and None for a figure that is not to be judged."""

    given: Mapping[str, float | None] = field(default_factory=dict)

    @staticmethod
    def of(value: ThresholdsLike | None) -> "Thresholds":
        """One with no name is for each of ``JUDGED`` that has none of its own. In Python, 0.05 is 5%."""
        items: list[tuple[object, object]]
        if isinstance(value, Mapping):
            items = list(value.items())
        elif isinstance(value, Iterable):
            texts = [value] if isinstance(value, str) else map(str, value)
            items = [word.rpartition("=")[::2] for text in texts for word in text.split(",")]
        else:
            items = [] if value is None else [("", value)]
        shares = {_figure(name): _share(amount) for name, amount in items}
        general = dict.fromkeys(JUDGED, shares.pop("")) if "" in shares else {}
        return Thresholds(general | shares)

    def limit(self, figure: str, margin: float) -> float | None:
        """By default, time may grow by the model's ``margin``, and spills and scratch memory not at all."""
        default = margin if figure == TIME else 0.0 if figure in JUDGED else None
        return self.given.get(figure, default)


def _figure(text: object) -> str:
    name = str(text).strip().lower().replace("-", "_")
    name = {"scratch": "scratch_bytes", "spill": "spills", "lds": "lds_bytes"}.get(name, name)
    if name and name not in FIGURES:
        near = difflib.get_close_matches(name, FIGURES, 1)
        hint = f"The nearest is {near[0]}." if near else f"These can: {', '.join(FIGURES)}."
        raise ArgumentError(f"{quoted(str(text))} cannot have a threshold. {hint}")
    return name


def _share(amount: object) -> float | None:
    text = amount.strip().lower() if isinstance(amount, str) else ""
    if amount is None or text == "off":
        return None
    share = float(amount) if isinstance(amount, numbers.Real) and not isinstance(amount, bool) else math.nan
    if text.endswith("%") or text == "0":  # a bare 5 could be a share, a percentage or a count
        try:
            share = float(text.removesuffix("%")) / 100
        except ValueError:
            share = math.nan
    if not 0 <= share < math.inf:
        raise ArgumentError(f"{_USAGE}; got {quoted(str(amount))}.")
    return share
