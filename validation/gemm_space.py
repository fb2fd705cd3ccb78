"""The space of gemm_space.cl that the tuner is held against, and the points of it that are measured."""

import json
from collections.abc import Callable
from pathlib import Path
from types import SimpleNamespace as Point
from typing import Any

from spaces import Space

SIDE = 3072
SHORTLISTS = Path(__file__).with_name("gemm_shortlists.json")
_THREADS, _WORK = [2, 4, 8, 16, 32, 64], [1, 2, 3, 4, 6, 8, 12, 16]
AXES = {"TX": _THREADS, "TY": _THREADS, "WX": _WORK, "WY": _WORK, "TK": _THREADS}


def is_valid(p: Point) -> bool:
    """Whether the group can be launched, and loads all of both tiles."""
    items, rows, columns = p.TX * p.TY, p.TY * p.WY, p.TX * p.WX
    fits = items <= 1024 and 4 * p.TK * (rows + 1 + columns) <= 48 * 1024
    return fits and rows * p.TK % items == columns * p.TK % items == 0


SPACE = Space(
    *("gemm", "matrix product", None, "../../tests/cases/tuning/gemm_space.cl", "gemm", AXES),
    launch=lambda p: ([SIDE // p.WX, SIDE // p.WY], [p.TX, p.TY]),
    args={"n": SIDE} | {name: {"floats": SIDE**2} for name in "ABC"},
    allows=is_valid,
    sample=500,
)


def _shortlisted() -> dict[str, Any]:
    lists = json.loads(SHORTLISTS.read_text(encoding="utf-8"))
    return SPACE.group([{name: point[name] for name in AXES} for points in lists.values() for point in points])


SETS: dict[str, Callable[[], dict[str, Any]]] = {"gemm_random": SPACE.group, "gemm_shortlist": _shortlisted}
