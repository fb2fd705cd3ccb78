"""Find what is called where. Builtins have no debug information: once inlined, only the inliner's record names them."""

import functools
import re
from pathlib import Path

from kernelscope.ir.calls import calls, demangled
from kernelscope.ir.capi import llvm
from kernelscope.ir.facts.locations import Locations, frame_at
from kernelscope.ir.module import Module, name_of
from kernelscope.records.base import Frame
from kernelscope.records.facts import Call

RECORD_FILE = "inlining.yaml"
RECORD_FLAGS = (f"-foptimization-record-file={RECORD_FILE}", "-foptimization-record-passes=inline")
"""What makes clang write the record."""

_TWIN = "__clang_ocl_kern_imp_"
_PLACE = re.compile(r"^DebugLoc: +\{ File: +(.*?),\s+Line: (\d+),\s+Column: (\d+)", re.MULTILINE | re.DOTALL)
_FLOATS = re.compile(r"(Dv\d+_)?f")
_CALL = re.compile(rb"(\w+)\s*\(")
_CALLEE = re.compile(r"- Callee: +(\S+)\n( +DebugLoc)?")


def calls_in(module: Module) -> tuple[Call, ...]:
    """The calls that have not been inlined. Runs in a worker."""
    locations = Locations()
    return tuple(
        _call(frames[0], name, builtin=bool(llvm.IsDeclaration(function)) or not llvm.GetSubprogram(function))
        for function in module.functions()
        if not (name := name_of(function)).startswith(("llvm.", _TWIN))
        for call in calls(function)
        if (frames := locations.frames(call))
    )


def replaced_calls(module: Module, source: Path) -> tuple[Call, ...]:
    """The builtins that LLVM turned into intrinsics before it inlined anything, by the name in the source."""
    lines = source.read_bytes().split(b"\n") if source.exists() else []
    locations, found = Locations(), {}
    for function in module.functions():
        for call in calls(function) if (intrinsic := name_of(function)).startswith("llvm.") else ():
            for place in locations.frames(call)[:1]:
                if place.file is None and place.column and place.line <= len(lines):
                    word = _CALL.match(lines[place.line - 1], place.column - 1)
                    if word and intrinsic.split(".")[1].encode() in word[1]:
                        found[place] = Call(place, word[1].decode(), builtin=True, on_floats=intrinsic.endswith("f32"))
    return tuple(found.values())


def _call(place: Frame, mangled: str, *, builtin: bool) -> Call:
    name = demangled(mangled)
    return Call(place, name, builtin, on_floats=bool(_FLOATS.match(mangled.partition(name)[2])))


def recorded_calls(record: Path) -> tuple[Call, ...]:
    return _parse(record.read_text(encoding="utf-8", errors="replace")) if record.exists() else ()


@functools.lru_cache(maxsize=1)  # the kernels of a build share one record
def _parse(text: str) -> tuple[Call, ...]:
    found = []
    for remark in text.split("\n--- "):
        place, callee = _PLACE.search(remark), _CALLEE.search(remark)
        if place and callee and not callee[1].startswith(_TWIN):
            frame = frame_at(place[1].strip("'\""), int(place[2]), int(place[3]))
            found.append(_call(frame, callee[1], builtin=not callee[2] or "NoDefinition" in remark))
    # The libraries' own functions come up again at the place of the builtin that called them.
    return tuple(sorted(dict.fromkeys(found), key=lambda call: call.name.startswith("__")))
