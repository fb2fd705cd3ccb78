"""The chart of a comparison: each build's speed and figures beside its baseline's."""

from collections import Counter
from collections.abc import Sequence

from kernelscope.studies.comparing.pairs import LESS_WORK, Pair, names_on
from kernelscope.studies.comparing.speeds import ON_TRIPS
from kernelscope.views.charts import Chart, Plot, Series

# A column, its title, and the factor that it is shown with.
_MEASURES = (
    ("alu", "ALU", 1),
    ("vgprs", "VGPRs", 1),
    ("scratch_bytes", "Scratch bytes", 1),
    ("occupancy", "Occupancy %", 100),
)
_MAX_PAIRS = 24


def changes_chart(pairs: Sequence[Pair]) -> Chart | None:
    """Speed is relative, so that a slow card is as legible as a fast one. None if no pair built."""
    built = [pair for pair in pairs if pair.before.ok and pair.after.ok]
    telling = {id(pair) for pair in sorted(built, key=lambda pair: -pair.contrast)[:_MAX_PAIRS]}
    shown = [pair for pair in built if id(pair) in telling]
    if not shown:
        return None
    old, new = ({pair.names[side] for pair in shown} for side in (0, 1))
    names = min(old) if len(old) == 1 else "baseline", min(new) if len(new) == 1 else "changed"
    places = _labels(shown)

    def plot(title: str, values: Sequence[Sequence[float | None]], top: float | None = None) -> Plot:
        sides = (tuple(None if x is None else float(f"{x:.3g}") if x < 100 else round(x) for x in v) for v in values)
        return Plot(title, places, tuple(map(Series, names, sides)), top=top)

    speeds = [None if pair.lack else pair.speedup for pair in shown]
    plots = [plot("Relative speed", [[speed and 1 for speed in speeds], speeds])]
    for column, title, factor in _MEASURES:
        figures = [
            [row.figures[column] for row in rows] for rows in zip(*((x.before, x.after) for x in shown), strict=True)
        ]
        plots.append(
            plot(title, [[x and x * factor for x in side] for side in figures], 100 if factor == 100 else None)
        )
    plots = [each for each in plots if any(any(series.values) for series in each.series)]
    remarks = ["Speed is the model's"] * any(speeds)
    remarks += ["≈ rests on assumed loop trips"] * any(pair.speed.assumes_trips and pair.speedup for pair in shown)
    remarks += [f"the {len(shown)} of {len(built):,} builds that changed most"] * (len(shown) < len(built))
    description = f"{', '.join(each.title for each in plots)} of each build and its baseline"
    return Chart("bars", tuple(plots), description, "; ".join(remarks)) if plots else None


def _labels(pairs: Sequence[Pair]) -> tuple[str, ...]:
    """What tells the pairs apart, and what qualifies each one's speed. Bars with one label would be merged."""
    old, new = (
        [axis for axis in ("kernel", "device", "variant") if len(names_on(rows, axis)) > 1]
        for rows in ([pair.before for pair in pairs], [pair.after for pair in pairs])
    )
    labels, seen = [], Counter[str]()
    for pair in pairs:
        before, after = pair.before.keys, pair.after.keys
        words = [
            f"{before[axis]} → {after[axis]}" if axis in old and before[axis] != after[axis] else str(after[axis])
            for axis in dict.fromkeys([*new, *old])
        ]
        label = " · ".join(words) or pair.shared or pair.names[1]
        if pair.verdict in (ON_TRIPS, LESS_WORK):
            label += f" ({pair.verdict})"
        elif pair.speed.assumes_trips:
            label = f"≈ {label}"
        seen[label] += 1
        labels.append(label if seen[label] == 1 else f"{label} ({seen[label]})")
    return tuple(labels)
