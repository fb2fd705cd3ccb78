"""Lines for the kernels in a program's other files. A build knows only the lines of its main file."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from kernelscope.api.report import Report
    from kernelscope.ui.options.request import Request
    from kernelscope.views.progress import Watch


def focused_reports(report: Report, request: Request, watch: Watch) -> Iterator[Report]:
    """A report of each file's kernels, from the same program with that file as its main one."""
    from msgspec import structs

    from kernelscope.studies.gate.places import home_of

    source = report.entries[0].build.source
    files = (*source.before, structs.replace(source, before=(), after=(), headers=()), *source.after)
    homes = {row.kernel: home_of(row)[0] for row in report.rows if row.ok and len(files) > 1}
    if not report.ok or not any(home in (*source.before, *source.after) for home in homes.values()):
        yield report
        return
    places = {kernel: files.index(home) if home in files else len(source.before) for kernel, home in homes.items()}
    for place in sorted(set(places.values())):
        rows = [row for row in report.rows if places[row.kernel] == place]
        taken = {each.name for row in rows for each in row.listing.signature.arguments}
        own = dataclasses.replace(
            request,
            kernels=tuple(dict.fromkeys(str(row.kernel) for row in rows)),
            args={name: value for name, value in request.args.items() if name in taken},
            trips=request.trips if place == len(source.before) else {},
            studies=type(request.studies)(bisect=request.studies.bisect),
        )
        parts = {"before": files[:place], "after": files[place + 1 :], "headers": source.headers}
        yield own.run(structs.replace(files[place], **parts), watch)
