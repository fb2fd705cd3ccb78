"""The files of the corpus, and the options that their host programs build them with."""

from dataclasses import dataclass
from pathlib import Path

from kernelscope.records.base import Record
from kernelscope.records.tables import read_table
from kernelscope.ui.corpus.packages import fetch_package
from kernelscope.ui.piglit.cases import parse_program

SUITES = {
    "darktable": ("darktable", "usr/share/darktable/kernels/*.cl"),
    "ufo": ("ufo-filters-data", "usr/share/ufo/*.cl"),
    "piglit": ("piglit", "usr/lib/*/piglit/tests/cl/program/execute/**/*.cl"),
}
"""Each suite's Debian package, and where its kernels are."""

_NEWEST_OPENCL = 12


class _Special(Record, frozen=True):
    suite: str
    file: str
    options: str = ""
    left_out: str = ""


@dataclass(frozen=True)
class CorpusFile:
    """One file to build. ``left_out`` says why it is not a program, if it is not."""

    suite: str
    path: Path
    options: str = ""
    left_out: str = ""


def suite_files(suite: str) -> list[CorpusFile]:
    """The first call downloads the suite's package."""
    package, pattern = SUITES[suite]
    paths = sorted(fetch_package(package).glob(pattern))
    if suite == "piglit":
        return [_piglit_file(path) for path in paths]
    table = read_table(Path(__file__).with_name("programs.csv"), _Special)
    special = {row.file: (row.options, row.left_out) for row in table if row.suite == suite}
    return [CorpusFile(suite, path, *special.get(path.name, ())) for path in paths]


def folder_files(folder: Path) -> list[CorpusFile]:
    """Every ``.cl`` file under a folder of the user's, as a suite."""
    return [CorpusFile(folder.resolve().name, path) for path in sorted(folder.rglob("*.cl")) if path.is_file()]


def _piglit_file(path: Path) -> CorpusFile:
    settings = parse_program(path).settings
    left_out = ""
    if int(settings.get("clc_version_min", 0)) > _NEWEST_OPENCL:
        left_out = "a test of OpenCL 2"
    elif "device_regex" in settings:
        left_out = "a test of particular devices"
    return CorpusFile("piglit", path, settings.get("build_options", ""), left_out)
