"""Rows as CSV and JSON."""

import csv
import io
import json
from collections.abc import Mapping, Sequence
from typing import Any

from kernelscope.results.collection import Results
from kernelscope.results.frames import plain_rows

PlainRow = dict[str, Any]


def records(reports: Mapping[str, Results], *, name_files: bool) -> list[PlainRow]:
    """The rows of ``stats``, with None for what is missing."""

    return [
        ({"file": name} if name_files else {}) | row
        for name, report in reports.items()
        for row in plain_rows(report.stats)
    ]


def to_json(rows: Sequence[PlainRow]) -> str:
    return json.dumps(rows, indent=2) + "\n"


def to_csv(rows: Sequence[PlainRow]) -> str:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(name for row in rows for name in row)), lineterminator="\n")
    writer.writeheader()
    writer.writerows({name: as_cell(value) for name, value in row.items()} for row in rows)
    return text.getvalue()


def as_cell(value: object) -> object:
    """Keep a spreadsheet from running a user's text as a formula."""
    if not isinstance(value, str) or not value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return value
    try:
        float(value)
    except ValueError:
        return f"'{value}"
    return value
