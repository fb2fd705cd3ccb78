"""Hold the tuner's shortlists against measured spaces.

``mi50`` tunes CLBlast's Xgemm over the 300 configurations that were measured on an MI50. Those times are not in the
repository: --logs names their folder. ``h100`` tunes gemm_space.cl over its whole space with no restriction, and writes
the shortlists, which ``measure.py gemm_shortlist`` times. ``recorded`` judges those times against the best of 500
random configurations. Each fails if a shortlist has nothing within 15% of the best, or has an invalid tiling.
"""

import argparse
import csv
import json
import math
import time
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import SimpleNamespace as Point

import clpeak_error
import gemm_space
import spaces
from cases import ROOT, cases_of, load_measured
from model_error import table

import kernelscope

WITHIN = 1.15
_TITLES = ("Card", "Seed", "Best of the five", "The model's winner", "Best measured", "Verdict")

Row = tuple[str, ...]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", nargs="+", choices=("mi50", "h100", "recorded"))
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--budget", type=int, default=100)
    parser.add_argument("--logs", type=Path, default=clpeak_error.LOGS, help="the folder of xgemm.csv")
    arguments = parser.parse_args()
    rows: list[Row] = []
    if "mi50" in arguments.what:
        if not (arguments.logs / "xgemm.csv").is_file():
            parser.error(f"{arguments.logs} has no xgemm.csv. Name its folder with --logs")
        rows += [on_mi50(arguments.logs, arguments.budget, seed) for seed in arguments.seeds]
    if "h100" in arguments.what:
        for seed in arguments.seeds:
            write_shortlist(seed, arguments.budget)
    if "recorded" in arguments.what:
        rows += on_h100()
    if rows:
        print(table([_TITLES, *rows]))
    if any(row[-1] != "met" for row in rows):
        raise SystemExit(f"A shortlist has nothing within {WITHIN - 1:.0%} of the best.")


def on_mi50(logs: Path, budget: int, seed: int) -> Row:
    space = spaces.xgemm(4096)
    with (logs / "xgemm.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["device"] == "MI50"]
    points = [{axis: int(row[axis]) for axis in space.axes} for row in rows]
    seconds = {_name(point): float(row["measured_ms"]) / 1e3 for point, row in zip(points, rows, strict=True)}
    (case,) = cases_of([space.group(points[:1])])
    launch = kernelscope.Launch(("4096 * MDIMC / MWG", "4096 * NDIMC / NWG"), ("MDIMC", "NDIMC"), case.scalars)
    shortlist = _shortlist(case.path, "MI50", points, case.kernel, launch, budget, seed)
    return _judged("MI50", seed, [seconds[_name(point)] for point in shortlist], min(seconds.values()))


def write_shortlist(seed: int, budget: int) -> None:
    side, space = gemm_space.SIDE, gemm_space.SPACE
    launch = kernelscope.Launch((f"{side} / WX", f"{side} / WY"), ("TX", "TY"), {"n": side})
    found = _shortlist(ROOT / "kernels" / space.file, "H100", gemm_space.AXES, space.kernel, launch, budget, seed)
    _check_valid(found)
    lists = (_shortlists() if gemm_space.SHORTLISTS.exists() else {}) | {str(seed): found}
    parts = (f'"{key}": [\n' + ",\n".join(f"  {json.dumps(x)}" for x in lists[key]) + "\n]" for key in sorted(lists))
    gemm_space.SHORTLISTS.write_text("{" + ",\n".join(parts) + "}\n", encoding="utf-8")


def on_h100() -> list[Row]:
    lists = _shortlists()
    _check_valid([point for points in lists.values() for point in points])
    seconds = {case.variant: each.seconds for case, each in load_measured("gemm_random")}
    best = min(filter(None, seconds.values()))
    if (ROOT / "measurements" / "gemm_shortlist.json").exists():
        seconds |= {case.variant: each.seconds for case, each in load_measured("gemm_shortlist")}
    else:
        print("The shortlists have not been measured, so only their points among the random ones count.")
    return [_judged("H100", int(seed), [seconds.get(_name(x)) for x in points], best) for seed, points in lists.items()]


def _shortlist(
    path: Path, card: str, space: object, kernel: str, launch: kernelscope.Launch, budget: int, seed: int
) -> list[dict[str, int]]:
    started = time.monotonic()
    tuning = kernelscope.tune(path, card, space, kernel, launch=launch, budget=budget, seed=seed)
    statuses = ", ".join(f"{number} {status}" for status, number in tuning.table.status.value_counts().items())
    modelled = ", ".join(f"{1e3 * seconds:.3g}" for seconds in tuning.table.est_seconds[:5])
    print(f"{card}, seed {seed}: {statuses}; modelled at {modelled} ms; {time.monotonic() - started:.0f} s", flush=True)
    return tuning.shortlist(card)


def _judged(card: str, seed: int, seconds: Sequence[float | None], best: float) -> Row:
    """A configuration that the driver would not launch, or that was not measured, has no time."""
    least = min(filter(None, seconds), default=math.inf) / best
    winner = f"{seconds[0] / best:.2f}x" if seconds[0] else "no time"
    return card, str(seed), f"{least:.2f}x", winner, f"{1e3 * best:.3g} ms", "met" if least <= WITHIN else "missed"


def _shortlists() -> dict[str, list[dict[str, int]]]:
    return json.loads(gemm_space.SHORTLISTS.read_text(encoding="utf-8"))


def _check_valid(points: Sequence[Mapping[str, int]]) -> None:
    if invalid := [point for point in points if not gemm_space.is_valid(Point(**point))]:
        raise SystemExit(f"An invalid tiling is in a shortlist: {_name(invalid[0])}.")


def _name(point: Mapping[str, int]) -> str:
    return ",".join(f"{axis}={value}" for axis, value in point.items())


if __name__ == "__main__":
    main()
