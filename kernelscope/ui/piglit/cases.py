"""Parse the files that piglit's cl-program-tester reads."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kernelscope.execution.runtime.arguments import parse_type

_COMMENT = re.compile(r"/\*!(.*?)!\*/", re.DOTALL)
_SECTION = re.compile(r"^\s*\[([a-z ]+)\]\s*$", re.MULTILINE)
_ARGUMENT = re.compile(r"(\d+)\s+(?:(buffer|image|sampler)\s+)?(.*)", re.DOTALL)
_DATA = re.compile(r"(\w+)(?:\[(\d+)\])?\s+(.*?)(?:\s+tolerance\s+(\S+)(\s+ulp)?)?", re.DOTALL)
_SETTING = re.compile(r"\b(image_\w+|normalized_coords|addressing_mode|filter_mode)\s+(\w+)")


@dataclass(frozen=True)
class PiglitValue:
    """An input, or an expected output. ``numbers`` has a row for each element, without padding."""

    index: int
    kind: str
    numbers: NDArray[Any]
    settings: dict[str, str]
    is_null: bool = False
    tolerance: float = 0
    in_ulps: bool = False


@dataclass(frozen=True)
class PiglitTest:
    """One launch. ``settings`` has those of the file, overridden by its own."""

    name: str
    settings: dict[str, str]
    inputs: tuple[PiglitValue, ...]
    outputs: tuple[PiglitValue, ...]

    def size(self, key: str) -> tuple[int, ...] | None:
        sizes = tuple(map(int, self.settings.get(key, "").split()))
        return sizes[: int(self.settings.get("dimensions", 1))] or None


@dataclass(frozen=True)
class PiglitProgram:
    """A source and the launches that test it."""

    source: str
    settings: dict[str, str]
    cases: tuple[PiglitTest, ...]


def parse_program(path: Path) -> PiglitProgram:
    text = path.read_text(encoding="utf-8", errors="replace")
    comment = _COMMENT.search(text) if path.suffix == ".cl" else None
    _, *parts = _SECTION.split(comment[1] if comment else text)
    settings, cases = {"global_size": "1 1 1"}, list[PiglitTest]()
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        if title == "program source":
            text = body
        elif title == "config":
            settings |= dict(_pairs(body))
        else:
            cases.append(_case(_pairs(body), settings, len(cases) + 1))
    if "program_source_file" in settings:
        text = path.with_name(settings["program_source_file"]).read_text(encoding="utf-8")
    return PiglitProgram(text, settings, tuple(cases))


def _pairs(body: str) -> list[tuple[str, str]]:
    lines = re.sub(r"\\[ \t]*\n", " ", re.sub(r"#.*", "", body)).splitlines()
    return [(key.strip(), value.strip()) for key, _, value in (line.partition(":") for line in lines) if value]


def _case(pairs: list[tuple[str, str]], settings: dict[str, str], number: int) -> PiglitTest:
    inputs, outputs = (tuple(_value(text) for key, text in pairs if key == wanted) for wanted in ("arg_in", "arg_out"))
    return PiglitTest(dict(pairs).get("name", f"test {number}"), settings | dict(pairs), inputs, outputs)


def _value(text: str) -> PiglitValue:
    argument = _ARGUMENT.fullmatch(text)
    if not argument:
        raise ValueError(f"Cannot read the argument {text[:60]!r}")
    index, kind, settings = int(argument[1]), argument[2] or "value", dict(_SETTING.findall(text))
    if kind == "sampler":
        return PiglitValue(index, kind, np.empty(0), settings)
    data = _DATA.fullmatch(_SETTING.sub("", argument[3]).strip())
    if not data or not (described := parse_type(data[1])):
        raise ValueError(f"Cannot read the argument {text[:60]!r}")
    words = [word for word in data[3].split() if word not in ("repeat", "NULL", "random", "RANDOM")]
    length = int(data[2] or 1) * int(settings.get("image_width", 1)) * int(settings.get("image_height", 1))
    numbers = np.resize(_numbers(words, described.element), (length, described.count))
    return PiglitValue(index, kind, numbers, settings, data[3] == "NULL", _real(data[4] or "0"), bool(data[5]))


def _numbers(words: list[str], element: np.dtype[Any]) -> NDArray[Any]:
    if element.kind == "f":
        with np.errstate(over="ignore"):
            return np.array([_real(word) for word in words]).astype(element)
    whole = (int(word, 8 if re.fullmatch(r"[-+]?0\d+", word) else 0) for word in words)
    return np.array([number % (1 << 64) for number in whole], np.uint64).astype(element)


def _real(word: str) -> float:
    return float.fromhex(word) if "x" in word.lower() else float(word)
