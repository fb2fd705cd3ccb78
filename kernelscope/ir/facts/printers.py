"""Ask LLVM's analyses, and parse their answers. The C API reaches them only through their printer passes."""

import functools
import os
import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass

from kernelscope.ir.capi import llvm
from kernelscope.ir.module import Module

_CYCLE = re.compile(r"depth=(\d+): entries\((.*?)\)(.*)")
_TREE_NODE = re.compile(r"^ *\[(\d+)\] +%?(\S+)", re.MULTILINE)
_DIVERGENT_END = re.compile(r"^BLOCK (\S+)\n(?:(?!END BLOCK).*\n)*?TERMINATORS\n +DIVERGENT", re.MULTILINE)
_BACKEDGES = re.compile(r"^Loop %(\S+): (?:<multiple exits> )?backedge-taken count is (.*)", re.MULTILINE)
_NOISE = re.compile(r"<\w+>|\bi\d+ | to i\d+|\b[zs]ext |\btrunc ")
_OPERATORS = {" /u ": " / ", " smax ": " max ", " umax ": " max ", " smin ": " min ", " umin ": " min "}


@dataclass(frozen=True)
class Cycle:
    """A loop, by the names of its blocks. It is irreducible if it has several entries."""

    depth: int
    entries: tuple[str, ...]
    blocks: frozenset[str]


def cycles(module: Module) -> list[Cycle]:
    """Each comes just before those inside it."""
    found = _CYCLE.findall(_printed(module, "cycles"))
    return [Cycle(int(depth), tuple(into.split()), frozenset(f"{into} {rest}".split())) for depth, into, rest in found]


def tree_parents(module: Module, tree: str) -> dict[str, str]:
    """The parent of each block in the ``domtree`` or the ``postdomtree``."""
    parents: dict[str, str] = {}
    path: list[str] = []
    for level, name in _TREE_NODE.findall(_printed(module, tree)):
        path[int(level) - 1 :] = [name]
        if len(path) > 1:
            parents[name] = path[-2]
    return parents


def divergent_blocks(module: Module) -> set[str]:
    """The blocks that end in a divergent branch."""
    return set(_DIVERGENT_END.findall(_printed(module, "uniformity")))


def trip_counts(module: Module, names: Mapping[str, str]) -> dict[str, int | str]:
    """By loop header, where scalar evolution finds a constant or an expression in the values of ``names``."""
    _print_only_loop_counts()
    counts: dict[str, int | str] = {}
    for header, text in _BACKEDGES.findall(_printed(module, "scalar-evolution")):
        if constant := re.fullmatch(r"i(\d+) (-?\d+)", text):
            counts[header] = int(constant[2]) % (1 << int(constant[1])) + 1
        elif set(re.findall(r"%([\w.]+)", text)) <= names.keys() and not re.search(r"to i\d\b|\*\*\*", text):
            plain = re.sub(r"%([\w.]+)", lambda match: names[match[1]], _NOISE.sub("", text))
            plain = re.sub(r"(?<!\w)\((\w+)\)", r"\1", plain)
            for operator, spelling in _OPERATORS.items():
                plain = plain.replace(operator, spelling)
            counts[header] = plain[6:-1] if plain.startswith("(-1 + ") else f"1 + {plain}"
    return counts


@functools.cache
def _print_only_loop_counts() -> None:
    llvm.set_options("-scalar-evolution-classify-expressions=0")


def _printed(module: Module, analysis: str) -> str:
    with tempfile.TemporaryFile() as capture:
        stderr = os.dup(2)
        os.dup2(capture.fileno(), 2)
        try:
            module.run_passes(f"function(print<{analysis}>)")
        finally:
            os.dup2(stderr, 2)
            os.close(stderr)
        capture.seek(0)
        return capture.read().decode(errors="replace").replace("\r\n", "\n")
