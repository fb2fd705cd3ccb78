"""Read the package's own data tables."""

import csv
from pathlib import Path
from typing import TypeVar

import msgspec

T = TypeVar("T")


def read_table(path: Path, record: type[T]) -> tuple[T, ...]:
    """A typed record for each row of a CSV file. An empty cell takes the record's default."""
    with path.open(encoding="utf-8", newline="") as file:
        rows = [{key: value for key, value in row.items() if value} for row in csv.DictReader(file)]
    return tuple(msgspec.convert(row, record, strict=False) for row in rows)
