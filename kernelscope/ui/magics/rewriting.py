"""A magic's line with other settings. The controls build from the new line, so that it is sure to give their result."""

import argparse
import re
import shlex
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from kernelscope.records.options import split_words
from kernelscope.ui.options.request import Request, attach_options, join_macros

_PLAIN = re.compile(r"[^\s'\"\\]+")


@dataclass(frozen=True)
class MagicLine:
    """``own`` is what the line says, and ``read`` gives what any line would ask for, with the cell's defaults."""

    magic: str
    text: str
    own: Request
    defaults: Request
    read: Callable[[str], Request]

    def whole(self, text: str) -> str:
        return f"{self.magic} {text}".strip()

    def changed(self, devices: str, options: str, group: str, *, advise: bool) -> str:
        """The line with these settings. A macro that gets a new value is no longer swept. All else stays as it is."""
        words = attach_options(split_words(self.text))
        before, added = words, []
        if devices != ",".join(self.own.devices):
            words = _without(words, "-d", "--devices")[0]
            added += ["--devices", devices] * bool(devices)
        if (wanted := join_macros(split_words(options))) != self.own.options:
            words = _without(words, "-D", "-U", "-I", "-o", "--options")[0]
            added += [word if word.startswith(("-D", "-U", "-I", "-cl-")) else f"--options={word}" for word in wanted]
            macros = {word[2:].partition("=")[0] for word in set(wanted) - set(self.own.options) if word[:2] == "-D"}
            if macros & set(self.own.sweep):
                words, sweeps = _without(words, "--sweep")
                added += [word for each in sweeps if each.partition("=")[0] not in macros for word in ("--sweep", each)]
        if group != (self.own.work_group_size or ""):
            words = _without(words, "-w", "--work-group-size")[0]
            added += ["--work-group-size", group] * bool(group)
        added += ["--advise"] * (advise and not self.own.studies.advise)
        return self.text if [*words, *added] == before else " ".join(map(_quoted, [*words, *added]))


def _without(words: Sequence[str], *flags: str) -> tuple[list[str], list[str]]:
    """The other words, and the values that these flags had."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument(*flags, dest="values", action="append", default=[])
    found, rest = parser.parse_known_args(words)
    return rest, found.values


def _quoted(word: str) -> str:
    """No shell reads the line, so braces and operators need no quotes."""
    return word if _PLAIN.fullmatch(word) else shlex.quote(word)
