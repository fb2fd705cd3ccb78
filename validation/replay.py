"""Record all that kernelscope says of many kernels, and later show that a change has left it the same.

python validation/replay.py record      before the change
python validation/replay.py check       after it; exits with 1 and prints a diff if anything differs

The kernels are the tests' cases, the validation's, a sample of the corpus, and those under each --cases folder.
A record holds other people's code and depends on the installed compilers, so it is not committed.
"""

import argparse
import difflib
import gzip
import itertools
import os
import re
import sys
import tempfile
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd

import kernelscope
from kernelscope.ui.corpus.programs import suite_files

ROOT = Path(__file__).resolve().parent.parent
TARGETS = "Turks,gfx1100,H100"
MORE_CARDS = f"{TARGETS},Cypress,Cayman,RV770,Tahiti,MI300X,A100"
LAUNCH = kernelscope.Launch(1 << 20, 64, {"n": 128, "rounds": 10})
CORPUS_EVERY = {"darktable": 4, "ufo": 3, "piglit": 8}
DIFF_LINES = 24
_ADDRESS = re.compile(r"0x[0-9a-f]{12}: ")  # of LLVM's own objects, in the message of a crash


@dataclass(frozen=True)
class Replayed:
    """One call of ``analyze``. ``studies`` also records its comparison, split and advice."""

    name: str
    path: Path
    devices: str = TARGETS
    settings: dict[str, Any] = field(default_factory=dict)
    studies: bool = False


def inputs(folders: list[Path]) -> Iterator[Replayed]:
    cases = ROOT / "tests" / "cases"
    for path in sorted(cases.rglob("*.cl")):
        yield Replayed(f"cases/{path.stem}", path, MORE_CARDS)
        yield Replayed(f"launched/{path.stem}", path, settings={"launch": LAUNCH}, studies=path.parent == cases)
    for name, path, sweep in (
        ("pressure", "pressure.cl", {"N": [8, 40, 72, 100, 320], "work_group_size": [64, 256]}),
        ("cliff", "cliff.cl", {"N": [8, 16, 32, 64, 65, 128]}),
        ("options", "trig.cl", {"options": ["none", "-cl-fast-relaxed-math", "-O0", "-max-registers=32"]}),
        ("llvm", "three_kernels.cl", {"llvm": [19, 22]}),
    ):
        yield Replayed(f"swept/{name}", cases / path, settings={"sweep": sweep}, studies=name == "cliff")
    yield Replayed("brook/streams", ROOT / "tests" / "languages" / "brook" / "streams.br")
    for path in sorted((ROOT / "validation" / "kernels" / "applications").glob("*.cl")):
        yield Replayed(f"applications/{path.stem}", path)
    for suite, every in CORPUS_EVERY.items():
        for file in [file for file in suite_files(suite) if not file.left_out][::every]:
            yield Replayed(f"{suite}/{file.path.stem}", file.path, settings={"options": file.options})
    for folder in folders:
        for path in sorted(folder.resolve().rglob("*.cl")):
            name = path.relative_to(folder.resolve()).with_suffix("").as_posix()
            yield Replayed(f"{folder.name}-given/{name}", path, studies="tuning" in name)


def transcript(replayed: Replayed) -> str:
    try:
        report = kernelscope.analyze(replayed.path, replayed.devices, **replayed.settings)
    except kernelscope.KernelscopeError as error:
        return f"{type(error).__name__}: {error}\n"
    parts = [_section("stats", lambda: report.stats), _section("findings", lambda: report.findings)]
    parts.append(_section("classic", report.classic))
    for key in report.stats[report.stats.status == "ok"][["kernel", "device", "variant"]].itertuples(index=False):
        parts.append(_section(f"listing {tuple(key)}", lambda key=key: report.listing(*key)))
        parts.append(_section(f"charges {tuple(key)}", lambda key=key: report.charges(*key)))
    if replayed.studies:
        parts.append(_section("changes", lambda: report.compare().changes))
        parts.append(_section("growth", lambda: report.compare().growth))
        parts.append(_section("split", lambda: report.split().table))
        parts.append(_section("advice", lambda: report.advise(device="Turks").table))
    return _ADDRESS.sub("ADDRESS: ", "".join(parts).replace(str(ROOT), "ROOT"))


def _section(title: str, read: Callable[[], object]) -> str:
    try:
        value = read()
    except kernelscope.KernelscopeError as error:
        value = str(error)
    if isinstance(value, pd.DataFrame):
        lines = value.to_json(orient="records", lines=True, double_precision=9).splitlines()
    elif isinstance(value, kernelscope.Listing):
        lines = list(_lines("", msgspec.to_builtins(value)))
    else:
        lines = [str(value)]
    return "".join(f"{line}\n" for line in [f"== {title}", *lines])


def _lines(name: str, value: Any) -> Iterator[str]:
    """A line for each instruction, fact and line of text, so that a diff is short."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _lines(f"{name}.{key}", each)
    else:
        items = value.splitlines() if isinstance(value, str) else value if isinstance(value, tuple | list) else [value]
        yield from (f"{name} {item}" for item in items)


def _unpadded(text: str) -> str:
    """nvdisasm aligns its remarks by the longest line of all the kernels that it is given."""
    return re.sub(r" +(?=\(\*)", " ", text)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("action", choices=("record", "check"))
    parser.add_argument("patterns", nargs="*", metavar="PATTERN", help="only these, as in 'ufo/*'")
    parser.add_argument("--folder", type=Path, default=ROOT / "build" / "replay", help="where the record is kept")
    parser.add_argument("--cases", type=Path, action="append", default=[], metavar="FOLDER", help="more .cl files")
    arguments = parser.parse_args()
    chosen = [each for each in inputs(arguments.cases) if any(fnmatch(each.name, p) for p in arguments.patterns or "*")]
    paths = [arguments.folder / f"{each.name}.txt.gz" for each in chosen]
    if not chosen:
        parser.error("No input has such a name.")
    if arguments.action == "check" and (missing := next((path for path in paths if not path.is_file()), None)):
        parser.error(f"{missing} does not exist. Run `record` on the commit before the change.")
    listings = differing = 0
    with tempfile.TemporaryDirectory() as cache, ProcessPoolExecutor() as pool:
        os.environ["KERNELSCOPE_CACHE_DIR"] = cache  # so that everything is built afresh
        for replayed, path, text in zip(chosen, paths, pool.map(transcript, chosen), strict=True):
            listings += text.count("\n== listing ")
            if arguments.action == "record":
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(gzip.compress(text.encode(), 1))
            elif (recorded := _unpadded(gzip.decompress(path.read_bytes()).decode())) != (text := _unpadded(text)):
                differing += 1
                diff = difflib.unified_diff(recorded.splitlines(), text.splitlines(), "recorded", replayed.name, n=0)
                print(*(line.rstrip()[:400] for line in itertools.islice(diff, DIFF_LINES)), sep="\n", flush=True)
    outcome = "recorded" if arguments.action == "record" else f"replayed, of which {differing} differ"
    print(f"{len(chosen)} inputs with {listings} listings {outcome}.")
    return int(differing > 0)


if __name__ == "__main__":
    sys.exit(main())
