"""A measurement: times and errors, the predictions beside them, and the driver's view beside the offline figures."""

from markupsafe import Markup

from kernelscope.studies.measuring.results import Result, Results
from kernelscope.views import page
from kernelscope.views.charts import tradeoff
from kernelscope.views.markup import fill, image_uri
from kernelscope.views.units import duration

_MAX_ROWS = 200
_MAX_CARDS = 4
_MAX_MESSAGES = 20
_MAX_ASSUMPTIONS = 4


def render(results: Results) -> Markup:
    rows = results.rows[:_MAX_ROWS]
    others = [card for card in results.cards if card != results.same_card][:_MAX_CARDS]
    cards = [results.same_card, *others] if results.same_card else others
    assumed = dict.fromkeys(row.predictions[card].assumptions for card in cards for row in rows)
    messages: dict[str, list[str]] = {}
    for row in results.rows:
        if row.message:
            messages.setdefault(row.message, []).append(_label(row, results))
    panel = fill(
        "measurement.html",
        results=results,
        rows=rows,
        others=[card for card in others if any(row.predictions[card].seconds for row in rows)],
        cards=cards,
        assumptions=[text for text in assumed if text][:_MAX_ASSUMPTIONS],
        messages=list(messages.items())[:_MAX_MESSAGES],
        longest=max((row.seconds or 0 for row in rows), default=0),
        finding=_finding(results),
        charts=_charts(results),
        duration=duration,
    )
    return page.frame([panel])


def _label(row: Result, results: Results) -> str:
    """As short as tells the rows apart."""
    if not results.report.swept:
        return row.trial.title
    has_titles = any(other.trial.title != row.trial.title for other in results.rows)
    return f"{row.trial.title}, {row.trial.variant.label}" if has_titles else row.trial.variant.label


def _finding(results: Results) -> str:
    """One sentence on the fastest row that is also right. There is none where several kernels each had a contest."""
    ran = [row for row in results.rows if row.seconds]
    if len(ran) < 2 or len({row.trial.contest for row in results.rows}) > 1:
        return ""
    first = _label(ran[0], results)
    if winners := [row for row in ran if row.verdict == "faster" and not row.message]:
        best = max(winners, key=lambda row: row.speedup or 0)
        return f"{_label(best, results)} is {best.speedup:.2f} times as fast as {first}."
    verdicts = {row.verdict for row in ran[1:]}
    if "too few runs" in verdicts:
        return "There were too few runs to tell a difference from noise."
    if verdicts == {"within noise"}:
        return f"No difference from {first} stands out from the noise."
    return f"Only rows with a different output beat {first}." if "faster" in verdicts else f"Nothing beats {first}."


def _charts(results: Results) -> list[str]:
    """Speed against accuracy, for each contest in which accuracy is at stake."""
    contests: dict[int, list[tradeoff.Point]] = {}
    for row in results.rows:
        if row.seconds and (errors := row.trial.errors):
            point = tradeoff.Point(_label(row, results), errors.absolute, row.seconds, row.spread or 0, errors.agrees)
            contests.setdefault(row.trial.contest, []).append(point)
    against = "the reference" if results.has_reference else "the baseline"
    return [
        image_uri(tradeoff.draw(points, f"Largest absolute error, against {against}"))
        for points in contests.values()
        if len(points) > 1 and any(point.error for point in points)
    ]
