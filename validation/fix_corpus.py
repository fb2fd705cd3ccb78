"""Ask for advice on a seeded sample of the corpus, and hold each fix that is offered against PoCL.

The kernels go to the cards in turn. PoCL runs the kernel and its fix on other inputs than the advice had, and on a
larger launch. It fails if a fix changes a result that it claims to keep. --write renews the table of docs/fixes.md.
"""

import argparse
import math
import random
import statistics
import sys
import time
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from cases import ROOT
from model_error import renew, table

import kernelscope
from kernelscope.analysis.cost.scenario import dimensions_of
from kernelscope.languages.c.guessing import guess_outline
from kernelscope.languages.c.text import text_of_source
from kernelscope.records.source import Source
from kernelscope.ui.corpus.programs import CorpusFile, suite_files

DEVICES = ("H100", "gfx1100", "Cypress")
_GLOBAL = {1: (1 << 20,), 2: (1024, 1024), 3: (64, 64, 64)}
_ON_POCL = {1: (1 << 13,), 2: (128, 128), 3: (64, 32, 16)}
_LOCAL = {1: (256,), 2: (16, 16), 3: (8, 8, 4)}
_COSTLY = 1e-2  # of the largest output. PoCL's native functions are its own


@dataclass
class Tried:
    """``oracle`` has a word for each fix: "agrees", "differs", or "not run" if PoCL could not run the original."""

    name: str
    device: str
    seconds: float = 0
    fixes: list[Any] = field(default_factory=list)
    oracle: list[str] = field(default_factory=list)
    wrong: int = 0
    """The fixes that advice dropped for their results."""


def sample(count: int) -> list[tuple[CorpusFile, str]]:
    files = [file for suite in ("darktable", "ufo") for file in suite_files(suite) if not file.left_out]
    outlines = ((file, guess_outline(text_of_source(Source.from_file(file.path)).code)) for file in files)
    kernels = list(dict.fromkeys((file, each.name) for file, outline in outlines for each in outline.kernels))
    return random.Random(0).sample(kernels, len(kernels))[:count]


def tried(file: CorpusFile, kernel: str, device: str) -> Tried | None:
    """None if it does not build for that card."""
    try:
        (row,) = kernelscope.analyze(file.path, device, file.options, kernels=kernel).rows
    except (kernelscope.ArgumentError, kernelscope.CompileError):
        return None
    if not row.ok:
        return None
    required = row.listing.signature.required_size
    dimensions = dimensions_of(row.listing, required)
    local = required[:dimensions] if required else _LOCAL[dimensions]
    launch = kernelscope.Launch(tuple(map(math.lcm, _GLOBAL[dimensions], local)), local)
    report, start = (
        kernelscope.analyze(file.path, device, file.options, launch=launch, kernels=kernel),
        time.monotonic(),
    )
    advice = report.advise()
    found = Tried(f"{file.path.name} {kernel}", device, time.monotonic() - start, list(advice.table.itertuples()))
    found.wrong = sum(trial.is_wrong for trial in advice.rejected)
    for fix in found.fixes:
        fixed = Source(fix.source, file.path.name, str(file.path.parent))
        sizes = tuple(map(math.lcm, _ON_POCL[dimensions], local, fix.local_size)), local
        found.oracle.append(
            oracle(report, kernelscope.analyze(fixed, device, fix.options, kernels=kernel), fix, *sizes)
        )
    words = (
        f"{x.title}: {x.speedup:.2f}x, {x.checked}, PoCL {y}" for x, y in zip(found.fixes, found.oracle, strict=True)
    )
    print(f"{found.name} on {device}, {found.seconds:.0f} s", *words, sep="\n    ", flush=True)
    return found


def oracle(old: kernelscope.Report, new: kernelscope.Report, fix: Any, whole: Any, local: Any) -> str:
    try:
        args = old.seeded_args(fix.kernel, fix.device, whole, local, seed=1)
        if not old.sanitize(fix.kernel, fix.device, args, whole, local).empty:
            return "not run"  # its results on these inputs are undefined
        first = old.measure(fix.kernel, args, whole, local, repeats=1)
    except kernelscope.KernelscopeError:
        return "not run"
    if first.status[0] != "ok":
        return "not run"
    second = new.measure(fix.kernel, args, whole, fix.local_size, repeats=1)
    if second.status[0] != "ok":
        return "differs"
    for name, expected in first.outputs().items():
        got = second.outputs()[name]
        if got.tobytes() != expected.tobytes():
            largest = np.abs(expected[np.isfinite(expected)]).max(initial=0) if fix.costs_accuracy else 0
            if not (fix.costs_accuracy and np.allclose(got, expected, 0, _COSTLY * largest, equal_nan=True)):
                return "differs"
    return "agrees"


def summary(kernels: Sequence[Tried]) -> str:
    rows = []
    for device in (*DEVICES, "All"):
        own = [each for each in kernels if device in (each.device, "All")]
        best = [max(fix.speedup for fix in each.fixes) for each in own if each.fixes]
        said = Counter(word for each in own for word in each.oracle)
        gains = f"{statistics.median(best):.2f}x, {max(best):.2f}x" if best else "none"
        unrun = sum(fix.checked == "not run" for each in own for fix in each.fixes)
        counts = said.total(), unrun, said["agrees"], said["differs"], sum(each.wrong for each in own)
        rows.append([device, str(len(own)), str(len(best)), gains, *map(str, counts)])
    titles = ["Card", "Kernels", "With a fix", "Median and best gain", "Fixes", "`not run`"]
    return table([[*titles, "PoCL agrees", "PoCL differs", "Dropped as wrong"], *rows])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kernels", type=int, default=100)
    parser.add_argument("--write", action="store_true")
    arguments = parser.parse_args()
    waiting, kernels = list(enumerate(sample(2 * arguments.kernels))), list[Tried]()
    with ThreadPoolExecutor(2) as pool:
        while waiting and (missing := arguments.kernels - len(kernels)):
            batch, waiting = waiting[:missing], waiting[missing:]
            kernels += filter(None, pool.map(lambda x: tried(*x[1], DEVICES[x[0] % len(DEVICES)]), batch))
    print(summary(kernels), f"Median time of advice: {statistics.median(x.seconds for x in kernels):.1f} s", sep="\n")
    if arguments.write:
        renew({"corpus": summary(kernels)}, ROOT.parent / "docs" / "fixes.md")
    claims = [(fix, word) for each in kernels for fix, word in zip(each.fixes, each.oracle, strict=True)]
    is_broken = any(word == "differs" and not fix.costs_accuracy for fix, word in claims)
    return int(is_broken or not any(word == "agrees" for _, word in claims))


if __name__ == "__main__":
    sys.exit(main())
