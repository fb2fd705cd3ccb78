"""The reducer in a notebook: its progress, its result, and the button that offers it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from IPython.display import display
from msgspec import structs

from kernelscope.api.report import Report
from kernelscope.errors import KernelscopeError
from kernelscope.results.kernel import KernelResult
from kernelscope.views.display import bundle_of
from kernelscope.views.document.blocks import Block
from kernelscope.views.markup import fill
from kernelscope.views.notices import reduction_blocks

if TYPE_CHECKING:
    from kernelscope.studies.reducing.reduction import Reduction, ReductionStatus


def show_reduction(run: Callable[[Callable[[ReductionStatus], None]], Reduction]) -> Reduction:
    """Run a reduction with its progress in one output, which the result then replaces."""
    handle = display({"text/plain": "Reducing"}, raw=True, display_id=True)  # type: ignore[no-untyped-call]

    def show(html: str, text: str) -> None:
        handle.update({"text/html": html, "text/plain": text}, raw=True)

    try:
        reduction = run(lambda status: show(_html(status=status), f"Reducing: {status}"))
    except BaseException:
        show("", "")
        raise
    show(bundle_of(reduction_blocks(reduction))["text/html"], repr(reduction))
    return reduction


def offer_reduction(report: Report, show: Callable[[Sequence[Block]], None]) -> list[Any]:
    """Widgets that reduce the first failure of a report, and ``show`` the result; none if nothing failed."""
    order = ("crashed", "timeout", "error", "unsupported")
    row = next((row for status in order for row in report.rows if row.outcome.status == status), None)
    if row is None or row.entry.result.imported_from:
        return []
    import ipywidgets

    button = ipywidgets.Button(
        description="Reduce the failure",
        tooltip=f"Shrink the source, locally, while it fails like this on {row.entry.device}. Names are replaced.",
    )
    result = ipywidgets.HTML(layout={"width": "100%"})
    button.on_click(lambda _: _reduce(row, button, result, show))
    return [button, result]


def _reduce(row: KernelResult, button: Any, result: Any, show: Callable[[Sequence[Block]], None]) -> None:
    from kernelscope.studies.reducing.reduction import reduce_builds

    def progress(status: ReductionStatus) -> None:
        result.value = _html(status=status)

    build = structs.replace(row.entry.build, kernels=(row.outcome.kernel,) if row.outcome.kernel else ())
    button.disabled = True
    try:
        show(reduction_blocks(reduce_builds({row.entry.device: build}, "fails", rename=True, progress=progress)))
        result.value = ""
    except (KernelscopeError, KeyboardInterrupt) as error:
        result.value = _html(error=str(error) or "Interrupted.")
    finally:
        button.disabled = False


def _html(status: ReductionStatus | None = None, error: str | None = None) -> str:
    return str(fill("reduction.html", status=status, error=error))
