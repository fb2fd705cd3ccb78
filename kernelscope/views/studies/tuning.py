"""A tuning: the winners, each card's shortlist, which parameters matter, and what was ruled out."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from kernelscope.results.columns import COLUMNS
from kernelscope.results.frames import plain_rows
from kernelscope.studies.comparing.pairs import Pair
from kernelscope.studies.comparing.speeds import times
from kernelscope.studies.tuning.candidates import PASSED, UNCHECKED, Candidate, ranked
from kernelscope.studies.tuning.outcome import TuningOutcome
from kernelscope.studies.tuning.search import CardSearch
from kernelscope.views.accuracy import error_note, margin_note
from kernelscope.views.document.blocks import Block, Cell, Fold, Footnotes, Heading, Paragraph, Table
from kernelscope.views.overview import count, name_some, shorten
from kernelscope.views.studies.changes import speed_cell
from kernelscope.views.table import MISSING
from kernelscope.views.units import amount, duration, percent

_MAX_CARDS, _MAX_ROWS, _MAX_AXES, _MAX_NOTES = 12, 20, 24, 12
_CHECKS = {"same": "same outputs", "close": "within tolerance", "not run": "not checked"}
_CHECKED = Cell("Checked", hint="It was sanitized, and run against the reference or the standard.", is_text=True)


def tuning_blocks(tuning: TuningOutcome) -> list[Block]:
    searches = list(tuning.searches.values())
    winners = [search.leaders[0] for search in searches if search.leaders]
    builds = sum(len(search.candidates) for search in searches)
    ruled_out = sum(each.is_out for search in searches for each in search.candidates)
    allowed = f", {tuning.allowed:,} allowed" if tuning.allowed not in (None, tuning.space.size) else ""
    badges = [Cell(count(tuning.space.size, "point") + allowed), Cell(count(builds, "build"))]
    badges += [Cell(f"{ruled_out:,} ruled out", "warn")] * bool(ruled_out)
    blocks: list[Block] = [
        Heading(shorten(f"Tuning {tuning.kernel} for {name_some(list(tuning.searches))}", 140), badges)
    ]
    blocks += [_winners(tuning, winners)] if winners else []
    blocks += [Paragraph(shorten(tuning.failure(search), 600), "bad") for search in searches if not search.leaders]
    blocks += _shared(tuning) if len(searches) > 1 and len(winners) == len(searches) else []
    if tuning.notes:
        notes = [Paragraph(shorten(note, 600)) for note in tuning.notes[:_MAX_NOTES]]
        blocks.append(Fold(Heading("Notes"), notes, is_open=True, tone="warn"))
    blocks += _importance(tuning)
    blocks += [_shortlist(tuning, x, is_open=len(searches) == 1) for x in searches[:_MAX_CARDS] if x.leaders[1:]]
    blocks += _ruled_out(searches)
    rows = [each.row for each in winners]
    return [*blocks, *_checks(tuning, winners), *error_note(rows), *margin_note(rows, is_brief=True)]


def _winners(tuning: TuningOutcome, winners: Sequence[Candidate]) -> Table:
    first = Cell("Against the first", hint="By the model, against the first configuration that passed.")
    titles = [Cell("Card"), Cell("Winner"), *_time_titles(tuning), first, _CHECKED]
    rows = [
        [Cell(each.row.device), _label(each), *_time_cells(tuning, each), _gain(tuning, each), _check(tuning, each)]
        for each in winners
    ]
    return Table(titles, rows, words=2)


def _time_titles(tuning: TuningOutcome) -> list[Cell]:
    column = COLUMNS["est_seconds" if tuning.launch and tuning.launch.global_size else "throughput"]
    modelled = Cell("Modelled time" if column.title == "Time" else "Modelled M items/s", hint=column.meaning)
    if not tuning.clock:
        return [modelled]
    return [Cell(f"Measured on {shorten(tuning.clock.device.name, 28)}", hint=str(tuning.clock.device)), modelled]


def _time_cells(tuning: TuningOutcome, candidate: Candidate) -> list[Cell]:
    seconds, measured = candidate.row.figures["est_seconds"], candidate.measured_seconds
    modelled = duration(seconds) if seconds else amount(candidate.row.figures["throughput"])
    modelled = "≈ " * candidate.row.assumes_trips + modelled
    cells = [Cell(duration(measured) if measured else MISSING, value=measured)] * bool(tuning.clock)
    return [*cells, Cell(modelled, hint=candidate.row.accuracy.statement, value=seconds)]


def _gain(tuning: TuningOutcome, winner: Candidate) -> Cell:
    referee = tuning.searches[winner.row.device].referee
    if not (referee and (standard := referee.standard)):
        return Cell(MISSING, "dim")
    if standard is winner:
        return Cell("is the first", "dim")
    cell = speed_cell(Pair(standard.row, winner.row, ("the first", "the winner"), is_equivalent=True))
    return replace(cell, aside=cell.aside or "model", hint=f"The first is {standard.row.variant.label}. {cell.hint}")


def _check(tuning: TuningOutcome, candidate: Candidate) -> Cell:
    if not (candidate.check and candidate.has_passed):
        return Cell(_CHECKS["not run"], "warn", hint=candidate.message or "")
    if tuning.problem.faults_only:
        return Cell("no faults", "good")
    referee = tuning.searches[candidate.row.device].referee
    if referee and referee.compares_with_standard and referee.standard is candidate:
        return Cell("no faults", "good", "the standard")
    error = f"error {candidate.check.error:.1g}" if candidate.check.error else ""
    return Cell(_CHECKS[candidate.check.checked], "good", error)


def _label(candidate: Candidate) -> Cell:
    return Cell(shorten(candidate.row.variant.label, 240), is_code=True)


def _shared(tuning: TuningOutcome) -> list[Block]:
    if not tuning.shared:
        return [
            Paragraph("No configuration that was built passed on every card. A larger budget may find one.", "warn")
        ]
    parts = []
    for each in tuning.shared:
        slowdown = each.cost / min(other.cost for other in ranked(tuning.searches[each.row.device].candidates))
        parts.append(
            f"{f'{times(slowdown)} the least time' if slowdown > 1.005 else 'the least time'} on {each.row.device}"
        )
    verdict = Cell(f". By the model, it takes {name_some(parts)}.")
    return [Paragraph([Cell("The best single configuration for all cards is "), _label(tuning.shared[0]), verdict])]


def _importance(tuning: TuningOutcome) -> list[Block]:
    shares = {(row["device"], row["parameter"]): row["share"] for row in plain_rows(tuning.importance)}
    axes = [axis for axis, values in tuning.space.axes.items() if len(values) > 1]
    if len(axes) < 2:
        return []
    title = Heading("Which parameters matter", remark="shares of the differences in modelled time")
    if all(share is None for share in shares.values()):
        return [Paragraph("Too few builds are left to tell which parameters matter.", "dim")]
    cards = list(tuning.searches)[:_MAX_CARDS]
    axes.sort(key=lambda axis: -sum(shares[card, axis] or 0 for card in cards))
    rows = [[Cell(axis, is_code=True), *(_share(shares[card, axis]) for card in cards)] for axis in axes[:_MAX_AXES]]
    return [Fold(title, [Table([Cell("Parameter"), *map(Cell, cards)], rows)], is_open=True)]


def _share(share: float | None) -> Cell:
    if share is None:
        return Cell(MISSING, "dim", hint="The builds that were made cannot tell.")
    return Cell(percent(share), "dim" if share < 0.05 else "", meter=share, value=share)


def _shortlist(tuning: TuningOutcome, search: CardSearch, *, is_open: bool) -> Fold:
    names = ("bottleneck", "vgprs", "lds_bytes", "scratch_bytes", "occupancy")
    titles = [Cell("Configuration"), *_time_titles(tuning), _CHECKED]
    titles += [Cell(COLUMNS[x].title, hint=COLUMNS[x].meaning, is_text=COLUMNS[x].dtype == "string") for x in names]
    rows = [
        [_label(each), *_time_cells(tuning, each), _check(tuning, each), *(_figure(each, name) for name in names)]
        for each in search.leaders[:_MAX_ROWS]
    ]
    return Fold(
        Heading(f"The shortlist for {search.device}"),
        [Table(titles, rows)],
        is_open,
    )


def _figure(candidate: Candidate, name: str) -> Cell:
    if (value := candidate.row.figures[name]) is None:
        return Cell(MISSING, "dim")
    return Cell(value if isinstance(value, str) else percent(value) if name == "occupancy" else f"{value:,}")


def _ruled_out(searches: Sequence[CardSearch]) -> list[Block]:
    rows = []
    for search in searches[:_MAX_CARDS]:
        for status, number in Counter(each.status for each in search.candidates).most_common():
            if status not in (PASSED, UNCHECKED):
                example = next(each for each in search.candidates if each.status == status)
                why = Cell(shorten((example.message or "").partition("\n")[0], 64), hint=(example.message or "")[:600])
                rows.append([Cell(search.device), Cell(status, "warn"), Cell(f"{number:,}"), _label(example), why])
    titles = [Cell("Card"), Cell("Status"), Cell("Builds"), Cell("Such as", is_text=True), Cell("Why", is_text=True)]
    return [Fold(Heading("Ruled out"), [Table(titles, rows, words=2)], is_open=True)] if rows else []


def _checks(tuning: TuningOutcome, winners: Sequence[Candidate]) -> list[Block]:
    notes = dict.fromkeys(note for each in winners if each.check for note in each.check.notes)
    texts = [shorten(f"In checking: {' '.join(list(notes)[:4])}", 600)] if notes else []
    if any(each.status == UNCHECKED for search in tuning.searches.values() for each in search.candidates):
        texts.append("Builds that missed the shortlist were not checked in full. .table has every build.")
    return [Footnotes(texts)] if texts else []
