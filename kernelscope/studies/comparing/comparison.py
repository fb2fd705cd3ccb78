"""Builds held against a baseline."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import pandas as pd

from kernelscope.errors import ArgumentError
from kernelscope.records.display import Exportable
from kernelscope.records.variants import VariantName
from kernelscope.results.collection import Results
from kernelscope.results.columns import COLUMNS
from kernelscope.results.frames import typed_frame
from kernelscope.studies.comparing.growth import growth_of
from kernelscope.studies.comparing.inputs import differences
from kernelscope.studies.comparing.isa_diff import IsaDiff, diff_listings
from kernelscope.studies.comparing.matching import pair_between, unpaired
from kernelscope.studies.comparing.pairs import FIGURES, Pair, pair_within
from kernelscope.studies.comparing.speeds import SPEED_TYPES

_KEYS = dict.fromkeys(("kernel", "device", "variant", "baseline"), "string")


class Comparison(Exportable):
    """What changed from a baseline to each other build, and why. Show it, or read its tables."""

    def __init__(self, pairs: Sequence[Pair], notes: Sequence[str] = ()) -> None:
        self.pairs = tuple(pairs)
        self.notes = tuple(notes)
        """Which builds were paired under other names, and which were left out."""

    @cached_property
    def changes(self) -> pd.DataFrame:
        """A row for each build: the model's ``speedup``, a ``verdict``, and each figure beside the baseline's.

        A speed-up within ``speedup_margin`` is too close to tell, and ``validation`` says where that comes from.
        Where it ``assumes_trips``, others give ``speedup_low`` to ``speedup_high``, and ``note`` says what to give.
        """
        records = [_keys(pair) | speed_record(pair) | figures_of(pair) for pair in self.pairs]
        return typed_frame(records, _KEYS | {"speedup": "Float64", "verdict": "string"} | FIGURE_TYPES | SPEED_TYPES)

    @cached_property
    def growth(self) -> pd.DataFrame:
        """Instructions charged ``by`` line, function and builtin, where they changed; the greatest change first."""
        records = [_keys(pair) | growth.record for pair in self.pairs for growth in growth_of(pair)]
        counts = ("line", "before", "after", "change", "inlined", "inlined_baseline", "unrolled", "unrolled_baseline")
        return typed_frame(records, _KEYS | {"by": "string", "name": "string"} | dict.fromkeys(counts, "Int64"))

    @cached_property
    def differences(self) -> pd.DataFrame:
        """The inputs that differ: source, kernel, device, options, work-group size, launch or compiler."""
        records = [_keys(pair) | vars(each) for pair in self.pairs for each in differences(pair.before, pair.after)]
        return typed_frame(records, _KEYS | dict.fromkeys(("input", "before", "after"), "string"))

    def isa_diff(self, kernel: str | None = None, device: str | None = None, variant: VariantName = None) -> IsaDiff:
        """One build's ISA beside its baseline's: the first that fits what is given."""
        for pair in self.pairs:
            if pair.after.is_named(kernel, device, variant):
                return diff_of(pair)
        known = "; ".join(pair.after.title for pair in self.pairs[:8])
        raise ArgumentError(f"No such build was compared with a baseline. These were: {known}.")

    def __repr__(self) -> str:
        title = f"<Comparison of {len(self.pairs)} build{'s' * (len(self.pairs) != 1)} with a baseline>"
        return "\n".join([title, *self.notes])


FIGURE_TYPES = {f"{name}{suffix}": COLUMNS[name].dtype for name in FIGURES for suffix in ("", "_baseline")}


def compare(a: Results, b: Results, *, names: tuple[str, str] = ("a", "b")) -> Comparison:
    """Hold the builds of ``b`` against those of ``a``, the baseline.

    Builds are matched by kernel, device and variant. Where the reports share no name on one of those axes, a
    single name goes with all of the other's, and lists of one length go in order. A kernel whose text is alike
    under another name was renamed. The result's ``notes`` say what was so paired, and what was left out.

    Args:
        a: The baseline.
        b: What changed.
        names: What to call the two.
    """
    for report in (a, b):
        if not isinstance(report, Results):
            raise ArgumentError(f"compare takes two Reports, as analyze or --name give, not {type(report).__name__}.")
    return Comparison(*pair_between(a.rows, b.rows, names))


def compare_within(report: Results, baseline: VariantName = None, across: str | None = None) -> Comparison:
    pairs = pair_within(report.rows, baseline, across)
    left = unpaired(report.rows, [side for pair in pairs for side in (pair.before, pair.after)])
    return Comparison(pairs, [f"Left out, with nothing to be held against: {each}." for each in left])


def diff_of(pair: Pair) -> IsaDiff:
    for result in (pair.before, pair.after):
        if not result.has_code:
            raise ArgumentError(f"{result.title} has no listing. {result.outcome.message or ''}".strip())
    before, after = pair.before.listing.code, pair.after.listing.code
    targets = pair.before.build.device.target, pair.after.build.device.target
    return diff_listings(before, after, targets, pair.names)


def speed_record(pair: Pair) -> dict[str, Any]:
    return pair.speed.record | {"speedup": pair.speedup, "verdict": pair.verdict, "note": pair.note or None}


def figures_of(pair: Pair) -> dict[str, Any]:
    sides = (("", pair.after), ("_baseline", pair.before))
    return {f"{name}{suffix}": result.figures[name] for name in FIGURES for suffix, result in sides}


def _keys(pair: Pair) -> dict[str, Any]:
    return pair.after.keys | {"baseline": pair.names[0]}
