"""The kernels that the cost model is held against, and their stored measurements.

A set is a file ``NAME.toml`` of groups, or some of the tuning spaces of spaces.py and gemm_space.py. A group is
one kernel and launch in several variants: two for a pair, any number for a microbenchmark or a space. Its keys:

``name``, ``category``, ``file``, ``package``
    ``file`` lies under ``kernels/``, or in a ``package`` of the corpus or of embedded.py.
``kernel``, ``options``, ``global_size``, ``local_size``
    Sizes and counts may end in ``K`` or ``M``, which are powers of 1024.
``args``
    By name: a number, ``{ local = BYTES }``, or a buffer such as ``{ floats = COUNT, low = 0, high = 1 }``.
``inputs``
    A ``maker`` of inputs.py and its settings, for the buffers that ``args`` leaves out.
``restore``
    Buffers that get their contents back before each launch, because the kernel changes what it would do next.
``trips``
    Mean trips by source line, for loops whose length depends on the data.
``variants.NAME``
    Overrides of the keys above. Options are appended, and arguments and inputs are merged.
``sweep``
    In place of ``variants``: lists of values for arguments, sizes or macros, of which every combination is run.
"""

import functools
import hashlib
import itertools
import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import gemm_space
import inputs
import numpy as np
import spaces

ROOT = Path(__file__).parent
ADVISED = ROOT.parent / "build" / "advised"
_ELEMENTS = {
    "floats": "float32",
    "doubles": "float64",
    "ints": "int32",
    "uints": "uint32",
    "shorts": "int16",
    "bytes": "uint8",
}
_SUFFIXES = {"K": 1024, "M": 1024**2}


@dataclass(frozen=True)
class Buffer:
    """Contents: ``zeros``, ``random`` in [low, high), a ``shuffle`` of its indices, or a ``ring`` of index + step.

    A ``running`` one has the sums of random numbers, as the starts of a sparse matrix's rows do.
    """

    dtype: str
    count: int
    low: float = 0
    high: float = 1
    fill: str = "random"
    step: int = 0


@dataclass(frozen=True)
class Case:
    """One variant of a group. ``scalars`` holds numbers, and the sizes in bytes of ``local`` arguments."""

    group: str
    variant: str
    category: str
    path: Path
    kernel: str
    options: str
    global_size: tuple[int, ...]
    local_size: tuple[int, ...]
    scalars: Mapping[str, float]
    buffers: Mapping[str, Buffer]
    trips: Mapping[int, float]
    inputs: tuple[tuple[str, Any], ...] = ()
    restore: tuple[str, ...] = ()

    @property
    def fingerprint(self) -> str:
        """Changes with anything that a measurement depends on."""
        source = self.path.read_text(encoding="utf-8")
        launch = (self.kernel, self.options, self.global_size, self.local_size, self.scalars, self.buffers)
        launch += (self.inputs, self.restore) if self.inputs else ()
        return hashlib.sha256(repr((source, launch)).encode()).hexdigest()[:12]

    def contents(self, name: str) -> np.ndarray:
        """A buffer's place among the arguments is its seed."""
        if name not in self.buffers:
            return inputs.made(self.inputs)[name]
        return _contents(self.buffers[name], list(self.buffers).index(name))


@dataclass(frozen=True)
class Measurement:
    """A median time, and the interquartile range as a share of it. None if the group was too large for the build.

    ``difference`` is the largest difference of the outputs from the first variant's, as a share of the largest output.
    """

    seconds: float | None
    spread: float | None
    registers: int | None
    stack_bytes: int | None
    spill_store_bytes: int | None
    difference: float | None
    fingerprint: str


@dataclass(frozen=True)
class Reading:
    """A GPU's counters for one launch, and the sum of each buffer after it: of NVRTC's build, and of ours."""

    counters: Mapping[str, int]
    sums: Mapping[str, float]
    own_counters: Mapping[str, int]
    own_sums: Mapping[str, float]
    fingerprint: str


def load_cases(name: str) -> list[Case]:
    if name == "advised":
        return _advised()
    if name in gemm_space.SETS:
        return cases_of([gemm_space.SETS[name]()])
    if name in spaces.SETS:
        return cases_of([space.group() for space in spaces.SETS[name]()])
    return cases_of(tomllib.loads((ROOT / f"{name}.toml").read_text(encoding="utf-8"))["group"])


def _advised() -> list[Case]:
    """A pair for each fix that fix_gains.py has written out: the kernel as it is, and with the fix."""
    pairs, cases_in = [], functools.cache(load_cases)
    for fix in json.loads((ADVISED / "fixes.json").read_text(encoding="utf-8")):
        case = next(each for each in cases_in(fix["set"]) if [each.group, each.variant] == fix["case"])
        changes = {"path": ADVISED / fix["file"], "options": fix["options"], "local_size": tuple(fix["local_size"])}
        pairs += [replace(case, group=fix["name"], variant="as it is")]
        pairs += [replace(case, group=fix["name"], variant="fixed", **changes)]
    return pairs


def cases_of(groups: Sequence[Mapping[str, Any]]) -> list[Case]:
    return [_case(group, variant, changes) for group in groups for variant, changes in _variants(group)]


def load_measurements(name: str, kind: Callable[..., Any] = Measurement) -> dict[tuple[str, str], Any]:
    """The stored measurements of a set, by group and variant."""
    rows = _stored(name)["cases"]
    return {(row.pop("group"), row.pop("variant")): kind(**row) for row in rows}


def load_measured(name: str, kind: Callable[..., Any] = Measurement, script: str = "measure.py") -> list[Any]:
    """Each case of a set with its measurement, which ``script`` must have made of the case as it is now."""
    cases, measurements = load_cases(name), load_measurements(name, kind)
    for case in cases:
        found = measurements.get((case.group, case.variant))
        if found is None or found.fingerprint != case.fingerprint:
            raise SystemExit(f"{case.group} ({case.variant}) has changed since it was measured. Run {script} {name}.")
    return [(case, measurements[case.group, case.variant]) for case in cases]


def load_machine(name: str) -> dict[str, Any]:
    """The hardware and driver on which a set was measured."""
    return dict(_stored(name)["machine"])


def write_measurements(path: Path, machine: Mapping[str, Any], rows: Sequence[Mapping[str, Any]]) -> None:
    lines = ",\n".join(map(json.dumps, rows))
    path.write_text(f'{{"machine": {json.dumps(machine)},\n"cases": [\n{lines}\n]}}\n', encoding="utf-8")


def _stored(name: str) -> Any:
    return json.loads((ROOT / "measurements" / f"{name}.json").read_text(encoding="utf-8"))


@functools.lru_cache(maxsize=24)
def _contents(buffer: Buffer, position: int) -> np.ndarray:
    random = np.random.default_rng(position)
    if buffer.fill == "zeros":
        return np.zeros(buffer.count, buffer.dtype)
    if buffer.fill == "ring":
        return ((np.arange(buffer.count) + buffer.step) % buffer.count).astype(buffer.dtype)
    if buffer.fill == "shuffle":
        return random.permutation(buffer.count).astype(buffer.dtype)
    if buffer.dtype.startswith("float"):
        return buffer.low + (buffer.high - buffer.low) * random.random(buffer.count, dtype=buffer.dtype)
    numbers = random.integers(buffer.low, buffer.high, buffer.count, dtype=buffer.dtype)
    return numbers.cumsum(dtype=buffer.dtype) - numbers if buffer.fill == "running" else numbers


def _variants(group: Mapping[str, Any]) -> Iterator[tuple[str, Mapping[str, Any]]]:
    if "sweep" not in group:
        yield from group.get("variants", {"default": {}}).items()
        return
    for values in itertools.product(*group["sweep"].values()):
        point = dict(zip(group["sweep"], values, strict=True))
        sizes = {key: value for key, value in point.items() if key in ("global_size", "local_size")}
        args = {key: value for key, value in point.items() if key in group["args"]}
        macros = [f"-D{key}={value}" for key, value in point.items() if key not in sizes and key not in args]
        name = ",".join(f"{key}={value['local'] if isinstance(value, dict) else value}" for key, value in point.items())
        yield name, {**sizes, "args": args, "options": " ".join(macros)}


def _case(group: Mapping[str, Any], variant: str, changes: Mapping[str, Any]) -> Case:
    merged = {**group, **changes}
    scalars: dict[str, float] = {}
    buffers, made = {}, {**group.get("inputs", {}), **changes.get("inputs", {})}
    for name, value in {**group.get("args", {}), **changes.get("args", {})}.items():
        if not isinstance(value, dict):
            scalars[name] = _number(value)
        elif "local" in value:
            scalars[name] = _number(value["local"])
        else:
            (element,) = _ELEMENTS.keys() & value.keys()
            contents = {key: _number(item) if key != "fill" else item for key, item in value.items()}
            buffers[name] = Buffer(_ELEMENTS[element], contents.pop(element), **contents)
    return Case(
        group=group["name"],
        variant=variant,
        category=group["category"],
        path=(_package(merged["package"]) if merged.get("package") else ROOT / "kernels") / merged["file"],
        kernel=merged["kernel"],
        options=f"{group.get('options', '')} {changes.get('options', '')}".strip(),
        global_size=_size(merged["global_size"]),
        local_size=_size(merged["local_size"]),
        scalars=scalars,
        buffers=buffers,
        trips={int(line): trips for line, trips in merged.get("trips", {}).items()},
        inputs=tuple((key, item if key == "maker" else _number(item)) for key, item in made.items()),
        restore=tuple(merged.get("restore", ())),
    )


@functools.cache
def _package(name: str) -> Path:
    """A machine without kernelscope is given a copy of the corpus's folder."""
    if folder := os.environ.get("KERNELSCOPE_CORPUS"):
        return Path(folder) / name
    import embedded

    return embedded.programs_of(name)


def _size(value: Any) -> tuple[int, ...]:
    return tuple(map(_number, value if isinstance(value, list) else [value]))


def _number(value: Any) -> Any:
    return int(value[:-1]) * _SUFFIXES[value[-1]] if isinstance(value, str) else value
