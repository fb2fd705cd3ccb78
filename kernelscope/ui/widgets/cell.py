"""Run a cell, and show its result. Only the controls are widgets: they redraw the result through display handles."""

import time
from collections.abc import Callable, Hashable
from pathlib import Path

import cachetools

from kernelscope.api.report import Report
from kernelscope.records.source import Source
from kernelscope.ui.options.request import Request
from kernelscope.ui.widgets.controls import Controls
from kernelscope.ui.widgets.reducing import offer_reduction
from kernelscope.views.display import NOTHING, Bundle, Outputs, bundles, is_terminal, show_results
from kernelscope.views.markup import fill

_PROGRESS_SECONDS, _PATIENCE_SECONDS = 0.25, 1


def run_cell(request: Request, source: Source, bind: Callable[[Report], None], *, static: bool) -> Report:
    """Build, with progress, and show the result. ``bind`` gets this report and each that the controls make."""
    if is_terminal():
        bind(report := request.run(source))
        show_results(report, report.studies)
    else:
        report = _run_in_notebook(request, source, bind, static=static)
    request.enforce(report)
    return report


def _run_in_notebook(request: Request, source: Source, bind: Callable[[Report], None], *, static: bool) -> Report:
    outputs = Outputs()

    def say(html: str) -> None:
        outputs.show([{"text/html": html}])

    def draw(report: Report, say: Callable[[str], None]) -> list[Bundle]:
        progress = progress_reporter(say, "Modelling", "rows", delay=_PATIENCE_SECONDS)
        for done, row in enumerate(report.rows, 1):
            _ = row.figures
            progress(done, len(report.rows))
        return bundles(report, report.studies, follows_controls=not static)

    try:
        bind(report := request.run(source, progress_reporter(say)))
        results = draw(report, say) if report.studies else _remembered(report, static, lambda: draw(report, say))
    except BaseException:
        outputs.clear()
        raise
    if static:
        outputs.show([bundle for bundle in results if bundle is not NOTHING])
        return report

    def rebuild(changed: Request, say: Callable[[str], None]) -> None:
        bind(report := changed.run(source, progress_reporter(say)))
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
