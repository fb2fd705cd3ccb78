"""Make DataFrames whose columns keep their types when they are empty or have gaps."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd


def typed_frame(records: Sequence[Mapping[str, Any]], types: Mapping[str, Any]) -> pd.DataFrame:
    return pd.DataFrame({name: pd.array([each.get(name) for each in records], kind) for name, kind in types.items()})
