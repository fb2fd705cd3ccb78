"""Match the builds of two reports, and say what was guessed and what was left out."""

import difflib
import itertools
from collections.abc import Sequence

from kernelscope.errors import ArgumentError
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.pairs import AXES, Pair, names_on
from kernelscope.studies.comparing.specialisation import body_of

_Rows = Sequence[KernelResult]
_Name = str | None

_ALIKE, _SOMEWHAT_ALIKE, _CLEAR_LEAD = 0.75, 0.5, 0.05  # shares of two kernels' text
_MAX_RENAMED, _MAX_NAMED = 400, 6  # pairs of kernels whose text is compared, and names in a note


def pair_between(old: _Rows, new: _Rows, names: tuple[str, str]) -> tuple[list[Pair], list[str]]:
    """Each of the new results against the old one with the same kernel, device and variant, or the nearest thing.

    Also the notes that say where it was the nearest thing, and what has no partner.
    """
    matches, notes = {}, list[str]()
    for axis in AXES:
        matches[axis], guesses = _match(old, new, axis)
        notes += guesses
    by_keys = {tuple(result.keys[axis] for axis in AXES): result for result in old}
    pairs = [
        _named(by_keys[keys], result, names)
        for result in new
        for keys in itertools.product(*(matches[axis].get(result.keys[axis], ()) for axis in AXES))
        if keys in by_keys
    ]
    if not pairs:
        axis = next((each for each in AXES if not matches[each]), "kernel")
        has = ["; ".join(map(str, names_on(results, axis)[:8])) for results in (old, new)]
        raise ArgumentError(
            f"Cannot tell which {axis} goes with which: {names[0]} has {has[0]}, and {names[1]} has {has[1]}. "
            f"Give both the same {axis}s, or one of them a single {axis}."
        )
    sides = (old, [pair.before for pair in pairs]), (new, [pair.after for pair in pairs])
    for (rows, paired), own, other in zip(sides, names, reversed(names), strict=True):
        notes += [f"Left out, with no partner in {other}: {each} of {own}." for each in unpaired(rows, paired)]
    return pairs, notes


def unpaired(rows: _Rows, paired: _Rows) -> list[str]:
    """Phrases for the rows that are in no pair: whole kernels, devices and variants where that says it."""
    taken = {id(row) for row in paired}
    left, phrases = [row for row in rows if id(row) not in taken], []
    for axis in ("kernel", "device", "variant"):
        known = set(names_on(paired, axis))
        if absent := [name for name in names_on(left, axis) if name not in known]:
            phrases.append(f"the {axis}{'s' * (len(absent) > 1)} {_some(absent)}")
            left = [row for row in left if row.keys[axis] in known]
    return phrases + [f"the build{'s' * (len(left) > 1)} {_some([row.title for row in left])}"] * bool(left)


def _match(old: _Rows, new: _Rows, axis: str) -> tuple[dict[_Name, list[_Name]], list[str]]:
    """From a new name to the old ones that it goes with, and a note for each guess."""
    before, after = names_on(old, axis), names_on(new, axis)
    shared = set(before) & set(after)
    matches = {name: [name] for name in after if name in shared}
    if len(before) == 1 or (len(after) == 1 and not shared):
        added = [name for name in after if name not in shared] if shared and axis == "kernel" else []
        notes = [f"New, and held against the baseline's one kernel, {before[0]}: {_some(added)}."] * bool(added)
        if axis == "kernel" and not shared and None not in (*before, *after):
            notes.append(f"Paired, though the names differ: {_some(before)} → {_some(after)}.")
        return dict.fromkeys(after, before), notes
    gone, added = ([name for name in names if name not in shared] for names in (before, after))
    renamed = _renamed(old, new, gone, added) if axis == "kernel" else {}
    rest = [name for name in added if name not in renamed], [name for name in gone if name not in renamed.values()]
    in_order = dict(zip(*rest, strict=True)) if not shared and len(before) == len(after) else {}
    notes = [
        f"Paired {why}: {_some([f'{was} → {now}' for now, was in found.items()])}."
        for why, found in (("as renamed, since their text is alike", renamed), ("by their order alone", in_order))
        if found
    ]
    return matches | {now: [was] for now, was in (renamed | in_order).items()}, notes


def _renamed(old: _Rows, new: _Rows, gone: Sequence[_Name], added: Sequence[_Name]) -> dict[_Name, _Name]:
    """By its new name, the old name of each kernel that is clearly more like it than any other is."""
    if not 0 < len(gone) * len(added) <= _MAX_RENAMED:
        return {}
    before, after = (
        {name: next(row for row in rows if row.kernel == name) for name in names}
        for rows, names in ((old, gone), (new, added))
    )
    scores = {(was, now): _likeness(before[was], after[now]) for was in gone for now in added}

    def is_clear(was: _Name, now: _Name) -> bool:
        own = scores[was, now]
        rivals = [score for (a, b), score in scores.items() if (a == was) != (b == now)]
        is_named_alike = str(was) in str(now) or str(now) in str(was)
        least = (
            _SOMEWHAT_ALIKE if is_named_alike or (not rivals and _same_arguments(before[was], after[now])) else _ALIKE
        )
        return own >= least and all(own - _CLEAR_LEAD * (own < 1) > rival for rival in rivals)

    return {now: was for was, now in scores if is_clear(was, now)}


def _likeness(before: KernelResult, after: KernelResult) -> float:
    """From 0 to 1, by pairs of neighbouring words, of which any two kernels share fewer than of single ones."""
    old, new = (list(itertools.pairwise(body_of(row))) for row in (before, after))
    return difflib.SequenceMatcher(None, old, new).ratio() if old and new else 0


def _same_arguments(before: KernelResult, after: KernelResult) -> bool:
    are_built = before.has_listing and after.has_listing
    return are_built and before.listing.signature.arguments == after.listing.signature.arguments


def _named(before: KernelResult, after: KernelResult, names: tuple[str, str]) -> Pair:
    differing = [axis for axis in ("kernel", "device", "variant") if before.keys[axis] != after.keys[axis]]

    def name(result: KernelResult, report: str) -> str:
        words = [str(result.keys[axis]) for axis in differing if axis != "variant" or result.variant.values]
        return f"{report} ({', '.join(words)})" if words else report

    return Pair(before, after, (name(before, names[0]), name(after, names[1])))


def _some(names: Sequence[_Name]) -> str:
    more = f" and {len(names) - _MAX_NAMED:,} more" if len(names) > _MAX_NAMED else ""
    return ("; " if any("," in str(name) for name in names) else ", ").join(map(str, names[:_MAX_NAMED])) + more
