"""Which variant wins on each card, and whether a split pays."""

from collections.abc import Iterator, Sequence

from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.contests import Contest
from kernelscope.studies.comparing.speeds import ON_TRIPS
from kernelscope.studies.comparing.splits import Split
from kernelscope.studies.tuning.outcome import TuningOutcome
from kernelscope.views.answers.measured import ran_wrong
from kernelscope.views.document.blocks import Cell, Link, Phrase
from kernelscope.views.overview import Overview, count, name_some, shorten
from kernelscope.views.studies.changes import speed_cell
from kernelscope.views.units import duration

_MAX_LINES, _MAX_NAME = 5, 90


def winner_lines(overview: Overview) -> list[Phrase]:
    if overview.tunings:
        return _cut([line for tuning in overview.tunings for line in _tuned(overview, tuning)])
    held = overview.asked_contests[0] if overview.asked_contests else overview.contests
    if len(held) <= _MAX_LINES:
        return [[Cell(f"{_subject(overview, [x])}: "), *_outcome(x), *_doubt(overview, x)] for x in held]
    return _brief_lines(overview, held)


def split_lines(splits: Sequence[Split]) -> list[Phrase]:
    groups = [group for split in splits for group in split.groups]
    return _cut(
        [[Cell(shorten(f"{x.result.kernel} on {x.place}: ", _MAX_NAME)), Cell(f"{x.verdict}.")] for x in groups]
    )


def _cut(lines: list[Phrase]) -> list[Phrase]:
    left = len(lines) - _MAX_LINES
    return [*lines[:_MAX_LINES], *[[Cell(f"… and {left:,} more, below.", "dim")]] * (left > 0)]


def _subject(overview: Overview, held: Sequence[Contest]) -> str:
    """What the entrants of these contests have in common, where the report has others too."""
    base, other = held[0].baseline, held[0].other
    kernel = shorten(str(base.kernel), 48) * (base.kernel == other.kernel)
    cards = f"on {name_some([each.baseline.device for each in held])}" * (base.device == other.device)
    variant = f"with {shorten(base.variant.label)}" * (bool(base.variant.values) and base.variant == other.variant)
    named = kernel * (len(overview.kernels) > 1 or not cards)
    return " ".join(filter(None, (named, cards if named else f"O{cards[1:]}", variant)))


def _outcome(contest: Contest) -> Phrase:
    winner, lead, ties = contest.winner, contest.lead, contest.ties
    if contest.undecided:
        return [
            Cell("no verdict, as it "),
            Cell(ON_TRIPS, "warn"),
            Cell(f". Give {contest.undecided[0].speed.wanted}."),
        ]
    if winner is None:
        why = (
            "those with an estimate cannot be launched, or do no work"
            if contest.passed_over
            else "none has an estimate"
        )
        return [Cell(f"no winner, as {why}.")]
    words: list[Cell | tuple[Cell, Link]] = [(Cell(shorten(winner.name, _MAX_NAME)), Link(winner.row.index))]
    if lead and lead.verdict == "faster":
        words += [Cell(", "), speed_cell(lead), Cell(f" than {shorten(lead.names[0], _MAX_NAME)}.")]
    elif lead:
        words = [Cell(f"no clear winner. Against {shorten(lead.names[0], _MAX_NAME)}, "), *words]
        words += [Cell(": "), speed_cell(lead), Cell(".")]
    elif ties:
        is_same = all(each.row.outcome.packed == winner.row.outcome.packed and each.speed == 1 for each in ties)
        everyone = f"all {len(ties) + 1:,}" if ties[1:] else "the two"
        words = [Cell(f"no winner, as {everyone} {'give the same code' if is_same else 'are too close to tell'}.")]
    else:
        words.append(Cell(", with none to hold it against."))
    if ties and lead:
        others = shorten(ties[0].name, _MAX_NAME) + " is" if len(ties) == 1 else f"{len(ties):,} others are"
        words.append(Cell(f" {others} too close to tell from it."))
    if left := contest.passed_over:
        verbs = "does far less work" if left == 1 else "do far less work"
        words.append(Cell(f" Left out: {left:,} that {verbs} or cannot be launched.", "dim"))
    return words


def _doubt(overview: Overview, contest: Contest) -> Phrase:
    is_wrong = contest.is_clear and contest.winner and ran_wrong(overview.runs.measured, contest.winner.row)
    return [Cell(" But it failed or gave another output in the run.", "bad")] * bool(is_wrong)


def _brief_lines(overview: Overview, held: Sequence[Contest]) -> list[Phrase]:
    """A line for each kernel and clear winner, and one for all the rest."""
    alike: dict[tuple[str | None, str], list[Contest]] = {}
    for each in held:
        if each.winner and each.is_clear:
            alike.setdefault((each.baseline.kernel, each.winner.name), []).append(each)
    lines: list[Phrase] = []
    for (_, name), (first, *others) in alike.items():
        assert first.winner
        ties = ", though others are too close to tell from it" * any(each.ties for each in (first, *others))
        brief: Phrase = [(Cell(shorten(name, _MAX_NAME)), Link(first.winner.row.index)), Cell(f"{ties}.")]
        subject = Cell(f"{_subject(overview, [first, *others])}: ")
        lines.append([subject, *(brief if others else _outcome(first)), *_doubt(overview, first)])
    unclear = [each for each in held if not each.is_clear]
    undecided = sum(bool(each.undecided) for each in unclear)
    rest = f"No clear winner in the other {count(len(unclear), 'case')}." if lines else "No clear winner on any card."
    rest += f" In {count(undecided, 'case')} that {ON_TRIPS}." * bool(undecided)
    return [*_cut(lines), *[[Cell(rest)]] * bool(unclear)]


def _tuned(overview: Overview, tuning: TuningOutcome) -> Iterator[Phrase]:
    for device, search in tuning.searches.items():
        if not search.leaders:
            yield [Cell(f"On {device}: "), Cell("no configuration passed.", "bad")]
            continue
        best = search.leaders[0]
        name = Cell(shorten(best.row.variant.label, 2 * _MAX_NAME))
        row = _row_like(overview, best.row)
        measured = f", measured at {duration(best.measured_seconds)}" if best.measured_seconds else ""
        of = f", the best of {count(len(search.candidates), 'build')}{measured}."
        yield [Cell(f"On {device}: "), (name, Link(row.index)) if row else name, Cell(of)]


def _row_like(overview: Overview, built: KernelResult) -> KernelResult | None:
    return next((row for row in overview.rows if row.keys == built.keys), None)
