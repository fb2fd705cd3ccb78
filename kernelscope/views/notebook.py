"""Show reports in a notebook.

Results are plain outputs, which survive saving. Only the controls are widgets, and they redraw the results
through display handles.
"""

import time
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from IPython.core.getipython import get_ipython
from IPython.display import display

from kernelscope.api.report import Report
from kernelscope.formats.saved.record import record_of
from kernelscope.records.source import Source
from kernelscope.ui.options.request import Request
from kernelscope.ui.widgets.reducing import offer_reduction
from kernelscope.views import page
from kernelscope.views.charts import figure, heat, svg
from kernelscope.views.charts.comparison import comparison
from kernelscope.views.markup import fill
from kernelscope.views.memo import remembered_cell
from kernelscope.views.overview import Overview
from kernelscope.views.text import summary_text

if TYPE_CHECKING:
    from kernelscope.execution.runtime.simulation import Simulation

Bundle = dict[str, Any]
"""One output, by MIME type."""

_NOTHING: Bundle = {"text/html": "", "text/plain": ""}
_PROGRESS_SECONDS, _PATIENCE_SECONDS = 0.25, 1


class _Outputs:
    """The outputs of one cell, which can be replaced in place."""

    def __init__(self) -> None:
        self._handles: list[Any] = []

    def show(self, bundles: Sequence[Bundle], start: int = 0) -> None:
        for place, bundle in enumerate(bundles, start):
            if place < len(self._handles):
                self._handles[place].update(bundle, raw=True)
            else:
                self._handles.append(display(bundle, raw=True, display_id=True))  # type: ignore[no-untyped-call]

    def clear(self) -> None:
        self.show([_NOTHING] * len(self._handles))


def show(report: Report) -> None:
    """Show a report, with no controls."""
    if _is_terminal():
        from kernelscope.views.terminal import print_report

        print_report(report)
    else:
        _Outputs().show([bundle for bundle in bundles(report) if bundle is not _NOTHING])


def show_simulation(simulation: "Simulation") -> None:
    """Show a simulated launch, with its profile as heat."""
    from kernelscope.views.simulation import render

    if _is_terminal():
        print(repr(simulation))
    else:
        _Outputs().show([{"text/html": str(render(simulation)), "text/plain": repr(simulation)}])


def bundles(report: Report, *, follows_controls: bool = False) -> list[Bundle]:
    """The page and the chart."""
    overview = Overview(report)
    html = page.fragment(overview, follows_controls=follows_controls)
    return [
        {"text/html": str(html), "text/plain": summary_text(overview), **record_of(report)},
        _chart_bundle(overview),
    ]


def _chart_bundle(overview: Overview) -> Bundle:
    if maps := heat.heat_maps(overview):
        drawn, picture, description = heat.figure(maps), heat.picture(maps), maps.description
    elif chart := comparison(overview):
        drawn, picture, description = figure.figure(chart), svg.picture(chart), chart.description
    else:
        return _NOTHING
    return {figure.MIME_TYPE: drawn | {"config": figure.CONFIG}, "text/html": str(picture), "text/plain": description}


def run_cell(request: Request, source: Source, bind: Callable[[Report], None], *, static: bool) -> Report:
    """Build, with progress, and show the result. ``bind`` gets this report and each that the controls make."""
    if _is_terminal():
        bind(report := request.run(source))
        show(report)
    else:
        report = _run_in_notebook(request, source, bind, static=static)
    request.enforce(report)
    return report


def _run_in_notebook(request: Request, source: Source, bind: Callable[[Report], None], *, static: bool) -> Report:
    outputs = _Outputs()

    def say(html: str) -> None:
        outputs.show([{"text/html": html}])

    def draw(report: Report, say: Callable[[str], None]) -> list[Bundle]:
        report._model(progress_reporter(say, "Modelling", "rows", delay=_PATIENCE_SECONDS))
        return bundles(report, follows_controls=not static)

    try:
        bind(report := request.run(source, progress_reporter(say)))
        results = remembered_cell(report, static, lambda: draw(report, say))
    except BaseException:
        outputs.clear()
        raise
    if static:
        outputs.show([bundle for bundle in results if bundle is not _NOTHING])
        return report
    from kernelscope.ui.widgets.controls import Controls

    def rebuild(changed: Request, say: Callable[[str], None]) -> None:
        bind(report := changed.run(source, progress_reporter(say)))
        outputs.show(draw(report, say), start=1)
        controls.offer(_offers(report))
        changed.enforce(report)

    controls = Controls(request, rebuild)
    controls.offer(_offers(report))
    outputs.show([controls.bundle(), *results])
    return report


def _offers(report: Report) -> list[Any]:
    """Buttons for what can be done next with a report."""
    return offer_reduction(report)


def progress_reporter(
    say: Callable[[str], None], doing: str = "Compiling", things: str = "builds", delay: float = 0
) -> Callable[[int, int], None]:
    """A progress callback that passes HTML to ``say``, a few times a second at most."""
    due = time.monotonic() + delay

    def report(done: int, total: int) -> None:
        nonlocal due
        if done < total and time.monotonic() >= due:
            due = time.monotonic() + _PROGRESS_SECONDS
            say(str(fill("progress.html", doing=doing, things=things, done=done, total=total)))

    return report


def _is_terminal() -> bool:
    """Whether this is IPython in a terminal, which shows no HTML."""
    shell: Any = get_ipython()
    return shell is None or "text/html" not in shell.display_formatter.active_types
