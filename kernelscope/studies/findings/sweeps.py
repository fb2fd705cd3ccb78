"""Findings that come of holding variants against each other: cliffs, and code that an option multiplied."""

from collections import Counter
from collections.abc import Iterator, Sequence

from kernelscope.records.variants import SETTINGS
from kernelscope.results.columns import COLUMNS
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.growth import growth_of
from kernelscope.studies.comparing.jumps import Jump, find_jumps, numeric_axes
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.comparing.speeds import CLEAR, ON_TRIPS
from kernelscope.studies.findings.note import Note
from kernelscope.studies.findings.what_changed import describe_growth, explain_change, explain_figures
from kernelscope.studies.findings.wording import listed

_MAX_EACH = 3  # cliffs for each kernel and device
_MAX_EXPLAINED = 12  # the greatest ones, whose listings are read to say what changed
_GROWTH_FACTOR, _LEAST_GROWTH = 2, 1_024  # and in bytes


def between_variants(results: Sequence[KernelResult]) -> Iterator[tuple[KernelResult, Note]]:
    axes = numeric_axes(result.variant for result in results)
    jumps = sorted((jump for axis in axes for jump in find_jumps(results, axis)), key=lambda jump: -jump.weight)
    seen: Counter[object] = Counter()
    spans: set[object] = set()
    for jump in jumps:
        owner = jump.after.kernel, jump.after.device
        # A jump that repeats for each value of another axis is one cliff.
        if seen[owner] < _MAX_EACH and (owner, jump.axis, jump.span) not in spans:
            seen[owner] += 1
            spans.add((owner, jump.axis, jump.span))
            yield jump.after, _cliff(jump, is_explained=len(spans) <= _MAX_EXPLAINED)
    yield from _multiplied_code(results, axes)


def _cliff(jump: Jump, *, is_explained: bool) -> Note:
    ends = [f"{jump.axis}={result.variant.get(jump.axis)}" for result in (jump.before, jump.after)]
    pair = Pair(jump.before, jump.after, (ends[0], ends[1]))
    if jump.figures == ("status",):
        failed = 0 if pair.after.ok else 1
        outcome = (pair.before, pair.after)[failed].outcome
        cause = (outcome.message or "").partition("\n")[0]
        sentences, line = (
            [f"It builds at {ends[1 - failed]} and not at {ends[failed]} ({outcome.status}): {cause}"],
            None,
        )
    else:
        # The accesses to scratch memory are fetches and writes, which then need no mention.
        own = [name for name in jump.figures if name not in ("fetch", "write") or "scratch_bytes" not in jump.figures]
        figures = dict.fromkeys([*own[:3], *(["throughput"] if pair.speed.ratio else [])])
        changes = listed(_change(name, pair) for name in figures)
        cause, line = explain_change(pair) if is_explained else (explain_figures(pair), None)
        sentences = [f"From {ends[0]} to {ends[1]}, {changes}.", cause]
    if jump.span[1] - jump.span[0] > 1 and all(float(end).is_integer() for end in jump.span):
        sentences.append(
            f"To find the exact value, sweep {jump.axis}={jump.span[0]:.0f}..{jump.span[1]:.0f} with --bisect."
        )
    cause = " ".join(filter(None, sentences))
    return Note("cliff", cause, line, _step(jump, pair), topic=" ".join(ends), against=jump.before.index)


def _step(jump: Jump, pair: Pair) -> float | None:
    """The change in time, beyond what is in proportion to a macro: more work takes longer anyway."""
    if not pair.speedup:
        return None
    start, stop = jump.span
    expected = stop / start if start > 0 and jump.axis not in SETTINGS else 1
    return max(pair.speedup, 1 / pair.speedup / expected, 1)


def _change(name: str, pair: Pair) -> str:
    before, after = pair.before.figures[name], pair.after.figures[name]
    if name == "throughput":
        hidden = pair.speed.hidden
        speedup = hidden or pair.speedup or 1
        if pair.verdict == ON_TRIPS:
            return f"the modelled time {ON_TRIPS} (give {pair.speed.wanted})"
        if pair.verdict not in CLEAR and not hidden:
            return f"the modelled time is {pair.verdict}"
        step = f"{'falls' if speedup > 1 else 'rises'} {max(speedup, 1 / speedup):.1f}x"
        step += " on assumed trips" * pair.speed.assumes_trips
        return f"the kernel's own time {step}, which launch overhead hides" if hidden else f"the modelled time {step}"
    if name == "occupancy":
        return f"occupancy goes from {before:.0%} to {after:.0%}"
    if name == "scratch_bytes":
        return f"scratch goes from {before:,} to {after:,} bytes"
    return f"the {COLUMNS[name].title.removesuffix('s')} count goes from {before:,} to {after:,}"


def _multiplied_code(results: Sequence[KernelResult], numeric: Sequence[str]) -> Iterator[tuple[KernelResult, Note]]:
    """Along a numeric axis code is expected to grow, unless that axis is a switch."""
    switches = {axis for axis in numeric if {result.variant.get(axis) for result in results} <= {0, 1}}
    baselines: dict[object, KernelResult] = {}
    pairs = []
    for result in (result for result in results if result.figures["code_bytes"]):
        amounts = tuple(result.variant.get(axis) for axis in numeric if axis not in switches)
        base = baselines.setdefault((result.kernel, result.device, amounts), result)
        old, new = base.figures["code_bytes"], result.figures["code_bytes"]
        if new >= max(_GROWTH_FACTOR * old, old + _LEAST_GROWTH):
            pairs.append((new / old, Pair(base, result, (base.variant.label, result.variant.label))))
    for factor, pair in sorted(pairs, key=lambda each: -each[0])[:_MAX_EXPLAINED]:
        sizes = f"{pair.after.figures['code_bytes']:,} bytes against {pair.before.figures['code_bytes']:,}"
        cause, line = describe_growth(growth_of(pair))
        message = f"The code is {factor:.1f} times as large as with {pair.names[0]}: {sizes}. {cause}".strip()
        gain = max(1 / pair.speedup, 1) if pair.speedup else None
        yield pair.after, Note("code-growth", message, line, gain, against=pair.before.index)
