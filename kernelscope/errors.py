"""Every exception that kernelscope raises on purpose, and how IPython shows them."""

import contextlib
from collections.abc import Iterator
from typing import Literal

Status = Literal["ok", "unsupported", "error", "crashed", "timeout"]


class KernelscopeError(Exception):
    """Base class. The message names the cause, the place and the next step."""

    def _render_traceback_(self) -> list[str]:
        """Make IPython show the message alone: our own frames would only bury it."""
        return [f"{type(self).__name__}: {self}"]


class ArgumentError(KernelscopeError, ValueError):
    """A device, option, size, file or name that cannot be used."""


class ToolchainError(KernelscopeError):
    """A compiler or one of its libraries is missing, or could not be installed."""


class AbsentPackageError(ToolchainError):
    """conda-forge, apt, a mirror or a pack has no such package for the platform. Trying again will not help."""


class ToolStoppedError(ToolchainError):
    """A tool is installed, but the machine kept it from running this time, as by killing it."""


class CompileError(KernelscopeError):
    """The source builds on none of the chosen devices. The message holds the compiler's diagnostics."""


class RequirementError(KernelscopeError):
    """A kernel does not meet a condition that was set for it."""


class SimulationError(KernelscopeError):
    """A simulated kernel did something undefined, or something that the simulator does not model."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class BuildError(KernelscopeError):
    """One kernel or one device failed. It becomes a row of the report and never reaches the caller."""

    def __init__(self, status: Status, message: str, is_transient: bool = False) -> None:
        super().__init__(status, message, is_transient)
        self.status = status
        self.message = message
        self.is_transient = is_transient or status == "timeout"
        """Whether the machine caused it, as with a time-out, a kill or a full disk. No figure may follow from that."""

    def __str__(self) -> str:
        return self.message


class CancelledError(KernelscopeError):
    """The user interrupted the work that this build was part of."""


@contextlib.contextmanager
def briefly_interrupted() -> Iterator[None]:
    """Make IPython show an interrupt as one line, in place of all our frames. It also serves as a decorator."""
    try:
        yield
    except KeyboardInterrupt as interrupt:
        line = f"KeyboardInterrupt: kernelscope was stopped. {what_was_kept(interrupt)}"
        vars(interrupt)["_render_traceback_"] = lambda: [line]
        raise


def what_was_kept(interrupt: KeyboardInterrupt) -> str:
    """The work that was interrupted adds notes to the exception."""
    return " ".join(getattr(interrupt, "__notes__", ["Finished builds stay in the cache."]))
