"""Abridged copies of libclc, which clang reads in a fraction of the time.

Clang reads the prototype of each of libclc's 8,000 functions, which takes longer than compiling a short kernel.
Most are overloads of a few families that most kernels never name. Clang links only what is called, so a copy
without those families gives the same code.
"""

import contextlib
import re
from collections.abc import Iterable
from pathlib import Path

from kernelscope.errors import BuildError
from kernelscope.ir.calls import demangled
from kernelscope.ir.capi import llvm
from kernelscope.ir.module import Module, name_of
from kernelscope.ir.worker import in_worker
from kernelscope.languages.c.scanning import possible_names
from kernelscope.records.builds import Build
from kernelscope.toolchain.locate import Llvm
from kernelscope.toolchain.runner import Runner

_RARE = (
    r"convert_\w+_(?:sat|rt[eznp])|shuffle2?|async_work_group_\w*copy|prefetch|v(?:load|store)a?_half\w*"
    r"|r?hadd|(?:add|sub|mad)_sat|(?:mul|mad)_hi|abs_diff|upsample|c[lt]z|popcount"
)
# A vector's type is named, or comes from a builtin.
_VECTORS = r"\w*(?:(?:char|short|int|long|float|half|double|vload)(?:2|3|4|8|16)|image|vector|amd_|__builtin)\w*"
_RULED_OUT_BY = {"scalar": re.compile(f"{_RARE}|{_VECTORS}"), "common": re.compile(_RARE)}
"""The copies, smallest first, each with the identifiers that a source must not have."""
_MANGLED_VECTOR = re.compile(r"Dv\d+_")


def abridge(tools: Llvm, library: Path) -> None:
    """Write the copies that are missing. Without them, builds are only slower."""
    for name in _RULED_OUT_BY:
        if not (path := _copy_of(library, name)).is_file():
            with contextlib.suppress(BuildError, OSError):
                in_worker(tools, "terascale", Runner(), _write, library, name, partial := path.with_suffix(".partial"))
                partial.replace(path)


def smallest_copy(library: Path, build: Build) -> Path:
    """The smallest form of ``library`` that has every function which the build could call."""
    source, options = build.source, build.options
    texts = [each.text for each in (source, *source.before, *source.after)]
    names = possible_names("\n".join([*texts, *options.macros, *options.flags]))
    if names is None:
        return library
    for name, pattern in _RULED_OUT_BY.items():
        if not any(map(pattern.fullmatch, names)) and (path := _copy_of(library, name)).is_file():
            return path
    return library


def may_be_left_out(undefined: Iterable[str]) -> bool:
    """Whether the whole library may define one of these. A fix-it can add a call that the source does not name."""
    return any(_is_left_out("scalar", name) and "image" not in name and "amd_" not in name for name in undefined)


def _copy_of(library: Path, name: str) -> Path:
    return library.with_suffix(f".{name}.bc")


def _is_left_out(name: str, mangled: str) -> bool:
    if not mangled.startswith("_Z"):
        return False
    takes_vector = name == "scalar" and _MANGLED_VECTOR.search(mangled)
    return bool(takes_vector or _RULED_OUT_BY[name].fullmatch(demangled(mangled)))


def _write(library: Path, name: str, output: Path) -> None:
    """Runs in a worker."""
    with Module(library, "cypress") as module:
        unwanted, count = {each for each in module.functions() if _is_left_out(name, name_of(each))}, 0
        while count != len(unwanted):  # those that the rest call must stay
            count = len(unwanted)
            for function in [each for each in unwanted if not llvm.GetFirstUse(each)]:
                unwanted.remove(function)
                llvm.DeleteFunction(function)
        module.write(output)
