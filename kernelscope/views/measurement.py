"""A measurement: times and errors, the predictions beside them, and the driver's view beside the offline figures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from kernelscope.records.listing import Figures
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.measuring.results import TrialResult, TrialResults
from kernelscope.targets.accuracy import TOO_CLOSE, ModelAccuracy
from kernelscope.views.accuracy import error_text, margin_hint
from kernelscope.views.charts import tradeoff
from kernelscope.views.document.blocks import Block, Cell, Drawing, Fold, Footnotes, Heading, Paragraph, Table, Tone
from kernelscope.views.overview import count, grouped, remark_blocks, remark_lines
from kernelscope.views.table import MISSING, verdict_tone
from kernelscope.views.units import duration

_MAX_ROWS = 200
_MAX_CARDS = 4
_MAX_MESSAGES = 20
_MAX_ASSUMPTIONS = _MAX_CAUTIONS = 4
_UNCHECKED = "With no other variant and no reference, an output is not checked."
_APART = " Kernels are not compared with each other unless you ask, as in --sequence first --sequence second."
_MEASURED = (
    Cell("Time", hint="The median of the runs."),
    Cell("Spread", hint="The interquartile range, as a share of the median."),
    Cell("Speed-up"),
    Cell("Verdict", is_text=True),
)
_FORECAST = (Cell("Time"), Cell("Speed-up"), Cell("Bottleneck", is_text=True))
_OFF_BY = Cell("Off by", hint="How far the predicted time is from the measured one.")
_ULP = Cell("ULP", hint="Units in the last place. They grow large where the expected value is near 0.")
_ERRORS = (Cell("Absolute"), Cell("Relative"), _ULP)
_LOCAL, _PRIVATE = Cell("Local", hint="Bytes for each work-group."), "Bytes for each work-item."
_DRIVER = (
    Cell("Group limit", hint="The largest work-group that the driver promises to launch."),
    Cell("Multiple", hint="Work-groups are best a multiple of this."),
    _LOCAL,
    Cell("Private", hint=_PRIVATE),
)
_OFFLINE = (Cell("VGPRs"), _LOCAL, Cell("Scratch", hint=_PRIVATE))


def measurement_blocks(results: TrialResults) -> list[Block]:
    rows = results.rows[:_MAX_ROWS]
    others = [card for card in results.cards if card != results.same_card][:_MAX_CARDS]
    cards = [results.same_card, *others] if results.same_card else others
    blocks: list[Block] = [_headline(results), *_cautions(results), _times(results, rows)]
    if more := len(results.rows) - len(rows):
        blocks.append(Footnotes([f"… and {more} more rows, which the DataFrame has."]))
    if predicted := [card for card in others if any(row.predictions[card].seconds for row in rows)]:
        caveat = (
            f"Nothing ran on {' or '.join(predicted)}. A time from {results.device.name} neither confirms nor refutes "
            "a prediction for another device."
        )
        blocks += [_predictions(results, rows, predicted), Paragraph(caveat, "note")]
    if failures := grouped((trial_label(row, results), row.message or "") for row in results.rows):
        blocks.append(Fold(Heading("What went wrong"), remark_blocks(failures, _MAX_MESSAGES), True, "bad"))
    blocks += _charts(results)
    if any(row.trial.views for row in rows):
        title = Heading("The launches, and the driver's view beside the offline figures")
        blocks.append(Fold(title, [_launches(results, rows, cards)]))
    assumed = dict.fromkeys(
        f"≈ {text}" for card in cards for row in rows if (text := row.predictions[card].assumptions)
    )
    method = str(results.device)
    if runs := max(len(row.trial.times) for row in results.rows):
        method += (
            f" · the median of {count(runs, 'run')} each, taken in turns after a warm-up, by the device's own clock"
        )
    timed = [card for card in cards if any(row.predictions[card].seconds for row in rows)]
    trust = [error_text(_built_for(card, results) for card in timed)] * bool(timed)
    return [*blocks, Footnotes([*trust, *list(assumed)[:_MAX_ASSUMPTIONS], *results.notes, method])]


def _headline(results: TrialResults) -> Heading:
    return Heading(f"Measured on {results.device.name}", problems_of(results), outcome_of(results))


def problems_of(results: TrialResults) -> list[Cell]:
    failed = sum(bool(row.trial.failure) for row in results.rows)
    wrong = sum(bool(row.message) for row in results.rows) - failed
    badges = [Cell(f"{n} {words}", "bad") for n, words in ((failed, "failed"), (wrong, "with a different output")) if n]
    unchecked = sum(
        not (row.trial.failure or row.trial.errors) and (row.trial is not row.baseline or results.is_alone(row))
        for row in results.rows
    )
    return badges + [Cell(f"{unchecked} with no check of the output", "warn")] * bool(unchecked)


def _cautions(results: TrialResults) -> list[Block]:
    """What a reader must know before trusting the table."""
    own = ((trial_label(row, results), text) for row in results.rows for text in row.trial.cautions)
    texts = [*results.cautions, *remark_lines(grouped(own, len(results.rows), "; "), _MAX_CAUTIONS)]
    if any(results.is_alone(row) and not row.trial.errors for row in results.rows):
        texts.append(_UNCHECKED + _APART * (len({row.trial.group for row in results.rows}) > 1))
    return [Paragraph(text, "warn") for text in texts]


def _table(
    results: TrialResults,
    groups: Mapping[str, Sequence[Cell]],
    rows: Sequence[tuple[str, TrialResult, Sequence[Cell]]],
    tones: Sequence[Tone] = (),
) -> Table:
    """``groups`` has the titles under each heading. A row is its kernel's name, its trial and its figures."""
    keys = 2 if results.report.swept else 1
    titles = [*(Cell("Kernel"), Cell("Variant"))[:keys], *(title for each in groups.values() for title in each)]
    cells = [[*(Cell(name), Cell(row.trial.variant.label))[:keys], *figures] for name, row, figures in rows]
    return Table(titles, cells, keys, tones=tones, groups=[(name, len(each)) for name, each in groups.items()])


def _times(results: TrialResults, rows: Sequence[TrialResult]) -> Table:
    same, longest = results.same_card, max((row.seconds or 0 for row in rows), default=0)
    accuracy = _built_for(same, results).accuracy if same else None
    groups: dict[str, Sequence[Cell]] = {f"Measured on this {results.device.kind}": _MEASURED}
    if same:
        groups["Predicted for this card"] = (*_FORECAST, _OFF_BY)
    groups[f"Error against the {'reference' if results.has_reference else 'baseline'}"] = _ERRORS

    def figures(row: TrialResult) -> list[Cell]:
        cells = _measured(row, longest, is_alone=results.is_alone(row))
        if same and accuracy:
            predicted = row.predictions[same].seconds
            cells += [
                *_forecast(row, same, accuracy),
                _figure(predicted and row.seconds and predicted / row.seconds - 1, "+.0%"),
            ]
        errors = row.trial.errors
        return [*cells, *map(_error, (errors.absolute, errors.relative, errors.ulp) if errors else [None] * 3)]

    tones: list[Tone] = ["bad" if row.message else "" for row in rows]
    return _table(results, groups, [(row.trial.title, row, figures(row)) for row in rows], tones)


def _measured(row: TrialResult, longest: float, *, is_alone: bool) -> list[Cell]:
    if row.seconds is None:
        status = row.trial.failure.status if row.trial.failure else MISSING
        return [_figure(None), _figure(None), _figure(None), Cell(status, verdict_tone(status), is_badge=True)]
    is_clear, said = row.verdict in ("faster", "slower"), "no rival" if is_alone else str(row.verdict)
    if row.message:
        verdict = Cell("output differs", "bad", said, is_badge=True)
    else:
        verdict = Cell(said, "good" if said == "faster" else "warn", is_badge=True) if is_clear else Cell(said, "dim")
    runs = count(len(row.trial.times), "run")
    time = Cell(duration(row.seconds), hint=runs, meter=row.seconds / (longest or 1), value=row.seconds)
    return [
        time,
        _figure(row.spread, ".1%"),
        _ratio(None if is_alone else row.speedup, "" if is_clear else "dim"),
        verdict,
    ]


def _built_for(card: str, results: TrialResults) -> KernelResult:
    return next(row for row in results.report.rows if row.device == card)


def _forecast(row: TrialResult, card: str, accuracy: ModelAccuracy) -> list[Cell]:
    found = row.predictions[card]
    time = MISSING if found.seconds is None else "≈ " * bool(found.assumptions) + duration(found.seconds)
    timed = Cell(time, hint=found.assumptions or "", value=found.seconds)
    speedup = row.predicted_speedup(card)
    is_close = row.trial is not row.baseline and accuracy.verdict(speedup) == TOO_CLOSE
    ratio = replace(_ratio(speedup, "dim" if is_close else ""), aside=TOO_CLOSE * is_close, hint=margin_hint(accuracy))
    return [timed, ratio, Cell(found.bottleneck or MISSING)]


def _predictions(results: TrialResults, rows: Sequence[TrialResult], cards: Sequence[str]) -> Table:
    groups = {f"Predicted for {card}, not measured": _FORECAST for card in cards}
    accuracies = {card: _built_for(card, results).accuracy for card in cards}
    cells = [
        (row.trial.title, row, [cell for each in accuracies.items() for cell in _forecast(row, *each)]) for row in rows
    ]
    return _table(results, groups, cells)


def _launches(results: TrialResults, rows: Sequence[TrialResult], cards: Sequence[str]) -> Table:
    def figures(row: TrialResult, kernel: str) -> list[Cell]:
        view, launch = row.trial.views[kernel], [call for call in row.trial.calls if call.kernel == kernel][-1]
        sizes = ["x".join(map(str, size or ["automatic"])) for size in (launch.global_size, launch.local_size)]
        counts: list[int | None] = [
            view.max_work_group_size,
            view.preferred_multiple,
            view.local_bytes,
            view.private_bytes,
        ]
        for card in cards:
            offline = row.predictions[card].figures.get(kernel, Figures())
            counts += [offline.vgprs, offline.lds_bytes, offline.scratch_bytes]
        return [*map(Cell, sizes), *map(_figure, counts)]

    groups: dict[str, Sequence[Cell]] = {"Launch": (Cell("Global"), Cell("Local"))}
    groups |= {f"The driver, for this {results.device.kind}": _DRIVER}
    groups |= {f"Offline, for {card}": _OFFLINE for card in cards}
    return _table(results, groups, [(name, row, figures(row, name)) for row in rows for name in row.trial.views])


def _figure(value: float | None, form: str = ",") -> Cell:
    return Cell(MISSING, "dim") if value is None else Cell(format(value, form))


def _ratio(value: float | None, tone: Tone = "") -> Cell:
    return _figure(None) if value is None else Cell(f"{value:.2f}\N{MULTIPLICATION SIGN}", tone)


def _error(value: float | None) -> Cell:
    return _figure(value, ",.0f" if 100 <= (value or 0) < 1e6 else ".2g")


def trial_label(row: TrialResult, results: TrialResults) -> str:
    """As short as tells the rows apart."""
    if not results.report.swept:
        return row.trial.title
    has_titles = any(other.trial.title != row.trial.title for other in results.rows)
    return f"{row.trial.title}, {row.trial.variant.label}" if has_titles else row.trial.variant.label


def outcome_of(results: TrialResults) -> str:
    """One sentence on the fastest row that is also right. There is none where several kernels each had a comparison."""
    ran = [row for row in results.rows if row.seconds]
    if len(ran) < 2 or len({row.trial.group for row in results.rows}) > 1:
        return ""
    first = trial_label(ran[0], results)
    if winners := [row for row in ran if row.verdict == "faster" and not row.message]:
        best = max(winners, key=lambda row: row.speedup or 0)
        doubt = "" if best.trial.errors else ", but its output was not checked"
        return f"{trial_label(best, results)} is {best.speedup:.2f} times as fast as {first}{doubt}."
    verdicts = {row.verdict for row in ran[1:]}
    if "too few runs" in verdicts:
        return "There were too few runs to tell a difference from noise."
    if verdicts == {"within noise"}:
        return f"No difference from {first} stands out from the noise."
    return f"Only rows with a different output beat {first}." if "faster" in verdicts else f"Nothing beats {first}."


def _charts(results: TrialResults) -> list[Block]:
    """Speed against accuracy, for each comparison group in which accuracy is at stake."""
    groups: dict[int, list[tradeoff.Point]] = {}
    for row in results.rows:
        errors = row.trial.errors
        if row.seconds and (errors or row.trial is row.baseline):
            error, label = errors.absolute if errors else None, trial_label(row, results)
            point = tradeoff.Point(label, error, row.seconds, row.spread or 0, not row.message)
            groups.setdefault(row.trial.group, []).append(point)
    against = "the reference" if results.has_reference else "the baseline"
    return [
        Drawing(partial(tradeoff.picture, points, f"Largest absolute error, against {against}"))
        for points in groups.values()
        if len(points) > 1 and any(point.error for point in points)
    ]
