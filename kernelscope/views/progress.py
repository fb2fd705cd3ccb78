"""Show how far a long piece of work has come, in a notebook or a terminal."""

import contextlib
import sys
import time
from collections.abc import Callable, Iterator, Mapping

from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from kernelscope.records.text import inert
from kernelscope.views.display import Outputs, is_terminal
from kernelscope.views.markup import fill
from kernelscope.views.terminal import console_of
from kernelscope.views.units import duration

Watch = Callable[[str, str], Callable[[int, int], None]]
"""Takes what is being done and to what things, and gives a callback for the things done and their total."""

PATIENCE_SECONDS = 1
_PROGRESS_SECONDS = 0.25
_MAX_LEADERS = 4


def html_watch(say: Callable[[str], None], delay: float = 0) -> Watch:
    """It passes HTML to ``say``, a few times a second at most."""
    due = time.monotonic() + delay

    def watch(doing: str, things: str) -> Callable[[int, int], None]:
        def report(done: int, total: int) -> None:
            nonlocal due
            if done < total and time.monotonic() >= due:
                due = time.monotonic() + _PROGRESS_SECONDS
                say(str(fill("progress.html", doing=doing, things=things, done=done, total=total)))

        return report

    return watch


@contextlib.contextmanager
def terminal_watch(subject: str = "") -> Iterator[Watch]:
    """It moves a bar on standard error, if anybody is watching that."""
    if not sys.stderr.isatty():
        yield lambda *_: lambda *_: None
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), MofNCompleteColumn(), TimeRemainingColumn()
    with Progress(*columns, console=console_of(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("", total=None)

        def watch(doing: str, _things: str) -> Callable[[int, int], None]:
            description = inert(f"{subject}: {doing}" if subject else doing)
            return lambda done, total: bar.update(task, description=description, completed=done, total=total)

        yield watch


@contextlib.contextmanager
def shell_watch() -> Iterator[Watch]:
    """For a call in IPython. In a notebook, the bar appears once the work proves long, and goes when it ends."""
    if is_terminal():
        with terminal_watch() as watch:
            yield watch
        return
    outputs = Outputs()
    try:
        yield html_watch(lambda html: outputs.show([{"text/html": html}]), PATIENCE_SECONDS)
    finally:
        outputs.clear()


def tuning_watch(
    watch: Watch,
) -> tuple[Callable[[int, int], None], Callable[[str, Mapping[str, object], float | None], None]]:
    """The ``progress`` and ``best_so_far`` of a search, which share one bar."""
    leaders: dict[str, str] = {}

    def progress(done: int, total: int) -> None:
        best = f" (best so far {'; '.join(list(leaders.values())[:_MAX_LEADERS])})" * bool(leaders)
        watch(f"Tuning{best}", "builds")(done, total)

    def best_so_far(device: str, values: Mapping[str, object], seconds: float | None) -> None:
        label = ", ".join(f"{name}={value}" for name, value in values.items())
        leaders[device] = f"on {device}: {label[:120]}" + (f", modelled at {duration(seconds)}" if seconds else "")

    return progress, best_so_far
