"""OpenCL build options, as ``clBuildProgram`` takes them."""

import difflib
import re
import shlex
from collections.abc import Sequence
from pathlib import Path

from kernelscope.errors import ArgumentError
from kernelscope.records.base import Record

MACRO_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)

STANDARD_FLAGS = (
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-opt-disable",
    "-cl-single-precision-constant",
    "-cl-strict-aliasing",
    "-cl-uniform-work-group-size",
    "-cl-unsafe-math-optimizations",
    *(f"-cl-std=CL{version}" for version in ("1.0", "1.1", "1.2", "2.0", "3.0")),
)

CPP_FLAG = "-cl-std=clc++2021"
"""What stands in for AMD's static C++ kernel language, which Catalyst chose by ``-x clc++``."""

# Only what tunes the build is passed on: clang also has flags that load plug-ins or write files.
_TUNING = re.compile(
    r"-O[0-3sz]|-w|-W[\w=+-]+|-ffp-contract=(on|off|fast)|-m(no-)?(wavefrontsize64|cumode)"
    r"|-f(no-)?(unroll-loops|vectorize|slp-vectorize|fast-math|strict-aliasing|signed-zeros)|-fwrapv"
)
_REGISTER_CAP = re.compile(r"-(?:max-registers|cl-nv-maxrregcount)=([1-9]\d{0,3})")
# Drivers' flags that change what is logged or stored, and not the code.
_NO_EFFECT = re.compile(r"-g|-cl-nv-verbose|-f(no-)?bin-\w+|-save-temps(=.*)?|-legacy")


class Options(Record, frozen=True):
    """Checked build options."""

    macros: tuple[str, ...] = ()
    """``-DX=1`` and ``-UX``, in order."""
    include_dirs: tuple[str, ...] = ()
    flags: tuple[str, ...] = ()
    max_registers: int | None = None
    """A register budget below the device's own."""

    @property
    def optimises(self) -> bool:
        levels = [flag for flag in self.flags if flag.startswith("-O") or flag == "-cl-opt-disable"]
        return levels[-1:] not in (["-O0"], ["-cl-opt-disable"])


def split_words(text: str) -> list[str]:
    """Split as a shell does, except that a backslash in a Windows path stays."""
    lexer = shlex.shlex(re.sub(r"""\\(?!["' ])""", "\0", text), posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    try:
        return [word.replace("\0", "\\") for word in lexer]
    except ValueError as error:
        raise ArgumentError(f"Cannot read {text!r}: {str(error).lower()}.") from None


def parse_options(options: str | Sequence[str] | None) -> Options:
    """Check a string of options, or a list of single words."""
    given = split_words(options) if isinstance(options, str) else list(options or ())
    if not all(isinstance(word, str) and word.isprintable() for word in given):
        raise ArgumentError(f"Build options must be text on one line, not {options!r}.")
    words = iter(given)
    macros, include_dirs, flags, max_registers = [], [], [], None
    for word in words:
        if word[:2] in ("-D", "-U", "-I"):
            value = word[2:].strip() or next(words, "")
            if word[:2] == "-I" and value:
                include_dirs.append(str(Path(value).expanduser().resolve()))
            elif MACRO_NAME.fullmatch(re.split("[=(]", value)[0]):
                macros.append(word[:2] + value)
            else:
                wanted = "a folder" if word[:2] == "-I" else "a macro's name, as in -D N=4"
                raise ArgumentError(f"{word[:2]} needs {wanted}; it got {value!r}.")
        elif word == "-xclc++" or word.lower() in ("-cl-std=clc++", CPP_FLAG):
            flags.append(CPP_FLAG)
        elif word == "-x":
            if next(words, "") != "clc++":
                raise ArgumentError("-x takes only clc++, for AMD's static C++ kernel language.")
            flags.append(CPP_FLAG)
        elif cap := _REGISTER_CAP.fullmatch(word):
            max_registers = int(cap[1])
        elif word in STANDARD_FLAGS or _TUNING.fullmatch(word):
            flags.append(word)
        elif not _NO_EFFECT.fullmatch(word):
            near = difflib.get_close_matches(word, STANDARD_FLAGS, 1)
            hint = f"Did you mean {near[0]}?" if near else "Use -D, -U, -I, -O, -W or a -cl- option."
            raise ArgumentError(f"Unknown build option {word!r}. {hint}")
    return Options(tuple(macros), tuple(include_dirs), tuple(flags), max_registers)
