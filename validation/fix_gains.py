"""Hold the gains that advice predicts against an H100.

It asks for advice on each kernel, writes the fixed sources to build/advised, and prints those that were measured. To
measure them, run ``measure.py advised`` on a machine with that folder. --write renews the tables of docs/fixes.md.
--check tries the four exercises alone, and fails unless each has a fix that was measured as faster and right.
"""

import argparse
import json
import shutil
import statistics
import sys
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
from cases import ADVISED, ROOT, Case, load_cases, load_measurements
from model_error import renew, table
from predictions import report_of

_EXERCISES = 4
_MOST_DATA = 32 << 20  # bytes; the inputs of a larger launch are made up
_SAME, _CLOSE = 1e-6, 1e-3  # the driver may fuse other multiplies and adds in the two builds
_OTHERS = ("applications", "spaces", "spaces_held_out")


def kernels(*, is_check: bool) -> Iterator[tuple[str, Case]]:
    """Those with a known cost, then the first variant of each application and tuning space that includes no file."""
    yield from (("fixes", case) for case in load_cases("fixes")[: _EXERCISES if is_check else None])
    for name in () if is_check else _OTHERS:
        firsts = {case.group: case for case in reversed(load_cases(name))}
        yield from ((name, x) for x in reversed(firsts.values()) if "#include" not in x.path.read_text("utf-8"))


def advised(name: str, case: Case) -> list[dict[str, Any]]:
    size = sum(each.count * np.dtype(each.dtype).itemsize for each in case.buffers.values())
    args = {each: case.contents(each) for each in case.buffers} if size <= _MOST_DATA else None
    fixes = []
    for at, fix in enumerate(report_of(case).advise(args=args).table.itertuples()):
        file = f"{name}-{case.group.replace(' ', '-')}-{at}.cl"
        (ADVISED / file).write_text(fix.source, encoding="utf-8")
        told = {key: getattr(fix, key) for key in ("fix", "title", "speedup", "checked", "options", "local_size")}
        where = {"name": f"{case.group}: {fix.title}", "set": name, "case": [case.group, case.variant], "file": file}
        fixes.append(where | told)
    return fixes


def with_measurements(fixes: Sequence[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Those whose very source and launch were measured."""
    measured = load_measurements("advised") if (ROOT / "measurements" / "advised.json").exists() else {}
    cases = {(case.group, case.variant): case for case in load_cases("advised")}
    for fix in fixes:
        keys = [(fix["name"], variant) for variant in ("as it is", "fixed")]
        if all(key in measured and measured[key].fingerprint == cases[key].fingerprint for key in keys):
            old, new = (measured[key] for key in keys)
            yield fix | {"measured": old.seconds / new.seconds, "difference": new.difference}
        else:
            print(f"Not measured: {fix['name']}", file=sys.stderr)


def each_fix(fixes: Sequence[Mapping[str, Any]]) -> str:
    rows = [
        [
            f"`{fix['fix']}`",
            fix["case"][0],
            f"{fix['speedup']:.2f}",
            f"{fix['measured']:.2f}",
            fix["checked"],
            "unknown" if fix["difference"] is None else f"{fix['difference']:.1g}",
        ]
        for fix in sorted(fixes, key=lambda fix: (fix["fix"] == "combined", fix["fix"]))
    ]
    return table([["Fix", "Kernel", "Predicted", "Measured", "`checked`", "Difference on the card"], *rows])


def summary(sets: Mapping[str, Sequence[Mapping[str, Any]]]) -> str:
    rows = []
    for title, fixes in sets.items():
        gains = [fix["measured"] for fix in fixes]
        error = statistics.median(abs(fix["speedup"] / fix["measured"] - 1) for fix in fixes)
        counts = sum(x > 1.02 for x in gains), sum(0.98 <= x <= 1.02 for x in gains), sum(x < 0.98 for x in gains)
        rows.append([title, *map(str, (len(fixes), *counts)), f"{error:.0%}"])
    return table([["Kernels", "Fixes offered", "Faster", "Within 2%", "Slower", "Median error of the gain"], *rows])


def is_gain(fix: Mapping[str, Any]) -> bool:
    limit = {"same": _SAME, "close": _CLOSE}.get(fix["checked"])
    return bool(limit and fix["measured"] > 1 and fix["difference"] is not None and fix["difference"] <= limit)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    shutil.rmtree(ADVISED, ignore_errors=True)
    ADVISED.mkdir(parents=True)
    chosen = list(kernels(is_check=arguments.check))
    with ThreadPoolExecutor(2) as pool:
        fixes = [fix for each in pool.map(lambda kernel: advised(*kernel), chosen) for fix in each]
    (ADVISED / "fixes.json").write_text(json.dumps(fixes, indent=1), encoding="utf-8")
    measured = list(with_measurements(fixes))
    own, others = ([fix for fix in measured if (fix["set"] == "fixes") == side] for side in (True, False))
    print(f"{len(fixes)} fixes for {len(chosen)} kernels\n\n{each_fix(measured)}")
    if arguments.write:
        sets = {"Written to have such a cost": own, "Applications and other people's": others}
        tables = {"gains": summary(sets), "own gains": each_fix(own), "other gains": each_fix(others)}
        renew(tables, ROOT.parent / "docs" / "fixes.md")
    best = [next((fix for fix in own if fix["case"][0] == case.group), None) for _, case in chosen[:_EXERCISES]]
    return int(not all(fix and is_gain(fix) for fix in best))


if __name__ == "__main__":
    sys.exit(main())
