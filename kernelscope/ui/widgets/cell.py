"""Run a cell, and show its result. Only the controls are widgets: they redraw the result through display handles."""

from collections.abc import Callable, Hashable, Mapping
from pathlib import Path
from typing import Any

import cachetools

from kernelscope.api.report import Report
from kernelscope.records.source import Source
from kernelscope.ui.options.request import Request
from kernelscope.ui.widgets.controls import Controls
from kernelscope.ui.widgets.reducing import offer_reduction
from kernelscope.views import live
from kernelscope.views.display import NOTHING, Bundle, Outputs, bundles, is_terminal, show_results
from kernelscope.views.progress import PATIENCE_SECONDS, html_watch, terminal_watch


def run_cell(
    request: Request, source: Source, variables: Mapping[str, Any], bind: Callable[[Report], None], *, static: bool
) -> Report:
    """Build, with progress, and show the result. ``bind`` gets this report and each that the controls make."""
    if is_terminal():
        with terminal_watch() as watch:
            bind(report := request.run(source, watch, variables))
        show_results(report, report.studies, report.runs)
    else:
        report = _run_in_notebook(request, source, variables, bind, static=static)
    request.enforce(report)
    return report


def _run_in_notebook(
    request: Request, source: Source, variables: Mapping[str, Any], bind: Callable[[Report], None], *, static: bool
) -> Report:
    outputs = Outputs()

    def say(html: str) -> None:
        outputs.show([{"text/html": html}])

    def draw(report: Report, say: Callable[[str], None]) -> list[Bundle]:
        progress = html_watch(say, PATIENCE_SECONDS)("Modelling", "rows")
        for done, row in enumerate(report.rows, 1):
            _ = row.figures
            progress(done, len(report.rows))
        return bundles(report, report.studies, report.runs, follows_controls=not static)

    try:
        bind(report := request.run(source, html_watch(say), variables))
        live.hold(report)  # drawing does so too, but a repeated cell is not drawn
        has_more = report.studies or report.runs  # than its fingerprint covers
        results = draw(report, say) if has_more else _remembered(report, static, lambda: draw(report, say))
    except BaseException:
        outputs.clear()
        raise
    if static:
        outputs.show([bundle for bundle in results if bundle is not NOTHING])
        return report

    def rebuild(changed: Request, say: Callable[[str], None]) -> None:
        bind(report := changed.run(source, html_watch(say), variables))
        outputs.show(draw(report, say), start=1)
        controls.offer(offer_reduction(report))
        changed.enforce(report)

    controls = Controls(request, rebuild)
    controls.offer(offer_reduction(report))
    outputs.show([controls.bundle(), *results])
    return report


def _shown(report: Report, static: bool, _draw: object) -> Hashable:
    return report.fingerprint, static, Path.cwd()  # the output's record has paths relative to the folder


@cachetools.cached(cachetools.LRUCache(8), _shown)
def _remembered(report: Report, static: bool, draw: Callable[[], list[Bundle]]) -> list[Bundle]:
    """The outputs of a recent cell with the same results. They must not be changed."""
    return draw()
