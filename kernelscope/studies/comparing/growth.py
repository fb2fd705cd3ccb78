"""What grew: the charges of a build against those of its baseline."""

import difflib
import functools
from dataclasses import dataclass
from typing import Any

from kernelscope.records.source import Source
from kernelscope.studies.comparing.charges import Charge, charges_of
from kernelscope.studies.comparing.pairs import Pair


@dataclass(frozen=True)
class Growth:
    """One line, function or builtin. It is None on the side that has no code for it."""

    old: Charge | None
    new: Charge | None

    @property
    def charge(self) -> Charge:
        """The newer of the two that there is."""
        charge = self.new or self.old
        assert charge is not None
        return charge

    @property
    def sizes(self) -> tuple[int, int]:
        return self.old.instructions if self.old else 0, self.new.instructions if self.new else 0

    @property
    def change(self) -> int:
        return self.sizes[1] - self.sizes[0]

    @property
    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"by": self.charge.by, "name": self.charge.name, "line": self.charge.line}
        for suffix, charge in (("", self.new), ("_baseline", self.old)):
            if charge:
                record |= {f"inlined{suffix}": charge.inlined, f"unrolled{suffix}": charge.unrolled}
        return record | {"before": self.sizes[0], "after": self.sizes[1], "change": self.change}


def growth_of(pair: Pair) -> list[Growth]:
    """All that changed in size, the greatest change first. A line is followed through an edit."""
    if not (pair.before.has_code and pair.after.has_code):
        return []
    moved = _line_map(pair.before.source, pair.after.source)

    def key(charge: Charge, *, is_old: bool) -> object:
        if charge.by != "line" or charge.line is None:
            return charge.by, charge.name
        return moved.get(charge.line, -charge.line) if is_old else charge.line

    old = {key(charge, is_old=True): charge for charge in charges_of(pair.before)}
    new = {key(charge, is_old=False): charge for charge in charges_of(pair.after)}
    growths = (Growth(old.get(each), new.get(each)) for each in {**new, **old})
    return sorted((growth for growth in growths if growth.change), key=lambda growth: -abs(growth.change))


@functools.lru_cache(maxsize=4)
def _line_map(before: Source, after: Source) -> dict[int, int]:
    """The new number of each old line that was kept, or edited in place."""
    old, new = ([line.strip() for line in source.text.split("\n")] for source in (before, after))
    steps = (
        [("equal", 0, len(old), 0, len(new))] if old == new else difflib.SequenceMatcher(None, old, new).get_opcodes()
    )
    return {
        was + before.first_line: now + after.first_line
        for _, old_start, old_stop, new_start, new_stop in steps
        for was, now in zip(range(old_start, old_stop), range(new_start, new_stop), strict=False)
    }
