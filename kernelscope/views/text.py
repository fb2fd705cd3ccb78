"""The plain-text twin of the page, for tools that read notebooks and show no HTML."""

from kernelscope.views.document.blocks import as_text
from kernelscope.views.findings import findings_text
from kernelscope.views.overview import Overview
from kernelscope.views.studies.studies import study_blocks
from kernelscope.views.table import field_groups, key_fields

_MAX_ROWS = 40
_GROUPS = ("Registers", "Scratch", "Instructions", "Occupancy", "Estimate")


def summary_text(overview: Overview) -> str:
    results = overview.results[:_MAX_ROWS]
    keys = key_fields(swept=bool(overview.report.swept))
    figures = [field for title, fields in field_groups(results).items() if title in _GROUPS for field in fields]
    rows = [[*(field.column.title for field in keys), "Status", *(field.column.title for field in figures)]]
    rows += [[*(f.text(r) for f in keys), r.verdict, *(f.text(r) for f in figures)] for r in results]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    if len(overview.results) > len(results):
        lines.append(f"… and {len(overview.results) - len(results):,} more rows")
    more = [findings_text(overview.report), *(as_text(study_blocks(study)) for study in overview.report.studies)]
    return "\n".join(
        [f"{overview.headline}: {'; '.join(phrase for _, phrase in overview.tallies)}", *lines, *filter(None, more)]
    )
