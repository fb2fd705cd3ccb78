"""Build the corpus, and count what builds and why the rest does not."""

from collections.abc import Sequence
from dataclasses import dataclass

from kernelscope.api.analysis import analyze
from kernelscope.devices.capabilities import Feature, features_refused
from kernelscope.errors import ArgumentError, CompileError
from kernelscope.languages.c.diagnostics import parse_diagnostics
from kernelscope.languages.c.scanning import kernel_locations
from kernelscope.records.builds import Outcome
from kernelscope.records.text import read_text
from kernelscope.ui.corpus.programs import CorpusFile

_CAUSE_WIDTH = 110


@dataclass(frozen=True)
class CorpusVerdict:
    """What became of one kernel on one device."""

    suite: str
    file: str
    kernel: str
    device: str
    status: str
    cause: str = ""
    is_valid: bool = True
    """False if the kernel needs something that the card itself lacks."""


@dataclass(frozen=True)
class PassRate:
    """The kernels of one suite on one device."""

    built: int
    valid: int
    kernels: int

    @property
    def percent(self) -> float:
        return 100 * self.built / self.valid if self.valid else 0


def build_file(file: CorpusFile, devices: Sequence[str], timeout: float) -> list[CorpusVerdict]:
    """A file that fails as a whole counts once for each kernel that its text declares."""
    where, verdicts = (file.suite, file.path.name), []
    try:
        rows = analyze(file.path, devices, file.options, timeout=timeout).rows
    except (CompileError, ArgumentError) as error:
        cause = _cause(str(error))
        return [CorpusVerdict(*where, name, device, "error", cause) for device in devices for name in _declared(file)]
    for row in rows:
        outcome = row.outcome
        cause, is_valid = _judge(outcome, bool(row.entry.build.device.fp64))
        for name in [outcome.kernel] if outcome.kernel else _declared(file):
            verdicts.append(CorpusVerdict(*where, name, row.entry.device, outcome.status, cause, is_valid))
    return verdicts


def tally(verdicts: Sequence[CorpusVerdict]) -> PassRate:
    built = sum(verdict.status == "ok" for verdict in verdicts)
    return PassRate(built, sum(verdict.is_valid for verdict in verdicts), len(verdicts))


def _judge(outcome: Outcome, has_doubles: bool) -> tuple[str, bool]:
    """The cause of a failure, and whether the card could have run the kernel."""
    message = outcome.message or ""
    lacks = features_refused(message) if outcome.status == "unsupported" else []
    if lacks == [Feature.DOUBLES] and has_doubles:
        return "doubles, which the card has and the compiler lacks", True
    if lacks:
        return f"the card has no {' or '.join(feature.value for feature in lacks)}", False
    return _cause(message), True


def _cause(message: str) -> str:
    errors = [diagnostic.message for diagnostic in parse_diagnostics(message) if diagnostic.is_error]
    return " ".join((errors[0] if errors else message).split())[:_CAUSE_WIDTH]


def _declared(file: CorpusFile) -> list[str]:
    try:
        return [f"line {place.line}" for place in kernel_locations(read_text(file.path))]
    except ArgumentError:
        return ["unreadable"]
