"""A simulated launch: what it executed, and the source and ISA with that as heat."""

from markupsafe import Markup

from kernelscope.api.report import Report
from kernelscope.execution.runtime.simulation import Simulation
from kernelscope.views import page
from kernelscope.views.markup import fill
from kernelscope.views.overview import Overview, plain_rows
from kernelscope.views.panels import explorer, stamp
from kernelscope.views.subject import Subject

_MAX_ROWS = 100
_MAX_PRINTED = 20_000


def render(simulation: Simulation) -> Markup:
    overview = Overview(Report([simulation.row.entry]))
    result = next(result for result in overview.results if result.row.kernel == simulation.row.kernel)
    subject = Subject(result, simulation.listing, heat=simulation.executions.tolist())
    profile = fill(
        "simulation.html",
        simulation=simulation,
        result=result,
        loops=plain_rows(simulation.loops.nlargest(_MAX_ROWS, "trips")),
        branches=plain_rows(simulation.branches.nlargest(_MAX_ROWS, "divergent")),
        max_printed=_MAX_PRINTED,
    )
    return page.frame([profile, explorer.explorer(iter([subject]), 1), stamp.render(overview)])
