"""Answer the explorer's requests for what its output does not hold: any listing, and the diff of any two.

A request is the data with which a comm is opened. It gets one message, and the comm is closed. JupyterLab may deliver
it on another thread while a cell runs, so this builds nothing, displays nothing, and uses only caches that have locks.
"""

import threading
import weakref
from typing import Any

import cachetools
import comm
import msgspec
from IPython.core.getipython import get_ipython

from kernelscope.errors import ArgumentError, KernelscopeError
from kernelscope.results.collection import Results
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.comparing.isa_diff import diff_listings
from kernelscope.views.document.html import as_html
from kernelscope.views.explorer.contents import Contents
from kernelscope.views.studies.comparison import isa_diff_blocks

TARGET = "kernelscope"
_MAX_BYTES, _BYTES_A_ROW, _MAX_REPORTS = 256 << 20, 8_000, 64


class _ExplorerRequest(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """For the listing of ``row``, or with ``other`` for the diff from that to this. ``report`` is a fingerprint."""

    report: str
    row: int
    other: int | None = None


def _weight(results: Results) -> int:
    size = sum(len(row.outcome.packed or b"") + _BYTES_A_ROW for row in results.rows)
    return min(max(size, _MAX_BYTES // _MAX_REPORTS), _MAX_BYTES)


_LOCK = threading.Lock()
_RECENT = cachetools.LRUCache[str, Results](_MAX_BYTES, _weight)
_ALIVE = weakref.WeakValueDictionary[str, Results]()  # the recent ones, and those that the user still has a name for


def hold(results: Results) -> None:
    """Answer for a report that is being shown, if this is a Jupyter kernel."""
    if not hasattr(get_ipython(), "kernel"):
        return
    comm.get_comm_manager().register_target(TARGET, _on_open)
    with _LOCK:
        _RECENT[results.fingerprint] = _ALIVE[results.fingerprint] = results


def answer(data: object) -> dict[str, Any]:
    """Packed contents, a ``diff`` as HTML, or an ``error`` in words."""
    try:
        request = msgspec.convert(data, _ExplorerRequest)
        with _LOCK:
            results = _RECENT.get(request.report) or _ALIVE.get(request.report)
        if results is None:
            return {"error": "The kernel no longer holds this report. Run the cell again."}
        row = _row(results, request.row)
        with row.doubting_its_file():
            return _listing(row) if request.other is None else _diff(row, _row(results, request.other))
    except msgspec.ValidationError as error:
        return {"error": f"The kernel cannot read this output's request ({error}). Run the cell again."}
    except KernelscopeError as error:
        return {"error": str(error)}
    except Exception as error:  # the comm's manager would log it into the cell's outputs
        return {"error": f"kernelscope could not draw this, which is a bug: {error!r}"}


def _on_open(channel: comm.base_comm.BaseComm, message: dict[str, Any]) -> None:
    channel.send(answer(message["content"].get("data")))
    channel.close()


def _row(results: Results, index: int) -> KernelResult:
    if not 0 <= index < len(results.rows):
        raise ArgumentError(f"The report has no row {index}.")
    if not (row := results.rows[index]).has_code:
        raise ArgumentError(f"{row.title} has no listing.")
    return row


def _listing(row: KernelResult) -> dict[str, Any]:
    contents = Contents()
    contents.add(row)
    return contents.finish()


def _diff(before: KernelResult, after: KernelResult) -> dict[str, Any]:
    targets = before.build.device.target, after.build.device.target
    diff = diff_listings(before.listing.code, after.listing.code, targets, (before.title, after.title))
    return {"diff": str(as_html(isa_diff_blocks(diff)))}
