"""From rows of Python values to DataFrames that keep their types when they are empty or have gaps, and back."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd


def typed_frame(records: Sequence[Mapping[str, Any]], types: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame(
        {name: pd.Series([each.get(name) for each in records], dtype=kind) for name, kind in types.items()}
    )


def plain_rows(frame: pd.DataFrame) -> list[dict[str, Any]]:
    """Rows of Python values, with None for what is missing."""
    names = [str(name) for name in frame.columns]
    cells = frame.to_numpy(dtype=object).tolist()
    return [
        {name: None if value is pd.NA or value != value else value for name, value in zip(names, row, strict=True)}
        for row in cells
    ]
