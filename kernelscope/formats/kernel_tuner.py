"""Kernel Tuner's conventions: its launch parameters, its cache files, and the T4 format of tuning results."""

import json
import math
import numbers
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from kernelscope.errors import ArgumentError
from kernelscope.formats.saved.allowance import Allowance, TooLargeError
from kernelscope.records.base import Record
from kernelscope.records.launch import Launch, Size, size_parts
from kernelscope.records.space import Value
from kernelscope.records.variants import SETTINGS, Sweep
from kernelscope.studies.tuning.candidates import Candidate
from kernelscope.studies.tuning.screening import UNLAUNCHABLE

BLOCK_SIZES = ("block_size_x", "block_size_y", "block_size_z")
Divisor = int | str | Sequence[int | str] | None
"""What divides a problem's size in one dimension: a product of parameters. None stands for the block's size."""

_DEFAULT_BLOCK = (256, 1, 1)
_TIMINGS = ("compile_time", "verification_time", "benchmark_time", "strategy_time", "framework_time")
_INVALIDITIES = {
    **dict.fromkeys(("error", "crashed", "unsupported"), "compile"),
    **dict.fromkeys(("differs", "faulty", "less work"), "correctness"),
    **dict.fromkeys(("restricted", "no estimate"), "constraints"),
    **dict.fromkeys((UNLAUNCHABLE, "failed on device"), "runtime"),
    "timeout": "timeout",
}
_ERRORS = {"compile": "CompilationFailedConfig", "constraints": "InvalidConfig"}


class _Cache(Record, frozen=True):
    tune_params: dict[str, list[bool | int | float | str]]
    cache: dict[str, dict[str, Any]]


class _T4Figure(Record, frozen=True):
    name: str = ""
    value: Any = None


class _T4Result(Record, frozen=True):
    configuration: dict[str, bool | int | float | str]
    invalidity: str = "correct"
    measurements: tuple[_T4Figure, ...] = ()


class _T4(Record, frozen=True):
    results: tuple[_T4Result, ...]


@dataclass(frozen=True)
class EarlierTuning:
    """``space`` is a cache's ``tune_params``, or a T4 file's configurations. ``fastest`` are those that have a time."""

    space: Sweep
    fastest: Sequence[Mapping[str, Value]]


def read_tuning(path: Path) -> EarlierTuning:
    """A cache, also one that a run left unfinished, or a T4 file. Nothing in it is run."""
    allowance = Allowance("the file")
    try:
        with path.expanduser().open("rb") as file:
            fields = _parsed(allowance.spend(file.read(allowance.size + 1)).strip())
        if isinstance(fields, dict) and "results" in fields:
            results = msgspec.convert(fields, _T4).results
            timed = [(x.configuration, _t4_time(x)) for x in results if x.invalidity == "correct"]
            return EarlierTuning([each.configuration for each in results], _fastest(timed))
        cache = msgspec.convert(fields, _Cache)
        entries = (each for each in cache.cache.values() if "__error__" not in each)
        timed = [
            ({name: each[name] for name in cache.tune_params if name in each}, each.get("time")) for each in entries
        ]
        return EarlierTuning(cache.tune_params, _fastest(timed))
    except OSError as error:
        raise ArgumentError(f"Cannot read {path}: {error.strerror or error}.") from None
    except TooLargeError as error:
        raise ArgumentError(f"{path} is too large to open: {error}.") from None
    except (ValueError, msgspec.MsgspecError, RecursionError) as error:
        raise ArgumentError(f"{path} is no Kernel Tuner cache and no T4 file: {str(error)[:200]}.") from None


def cache_text(
    kernel: str,
    device: str,
    axes: Mapping[str, Sequence[Value]],
    problem_size: Size | None,
    timed: Sequence[tuple[Candidate, float | None]],
) -> str:
    """``timed`` has seconds, or None for a configuration that is ruled out. The text ends as Kernel Tuner expects."""
    entries = {}
    for candidate, seconds in timed:
        entry: dict[str, Any] = candidate.values | dict.fromkeys(_TIMINGS, 0) | {"kernelscope": _basis(candidate)}
        error = _ERRORS.get(_INVALIDITIES.get(candidate.status, ""), "RuntimeFailedConfig")
        entry |= {"time": error, "__error__": error} if seconds is None else {"time": 1e3 * seconds}
        entries[",".join(map(str, candidate.values.values()))] = entry
    header = {"device_name": device, "kernel_name": kernel, "problem_size": problem_size}
    header = {name: value for name, value in header.items() if value is not None}
    parameters = {"tune_params_keys": list(axes), "tune_params": {name: list(each) for name, each in axes.items()}}
    return json.dumps(header | parameters | {"objective": "time", "cache": entries}, indent="", default=int)


def t4_text(kernel: str, device: str, timed: Sequence[tuple[Candidate, float | None]]) -> str:
    results = [
        {
            "configuration": candidate.values,
            "times": {"runtimes": []},
            "invalidity": _INVALIDITIES.get(candidate.status, "correct"),
            "correctness": int(seconds is not None),
            "measurements": [
                *([] if seconds is None else [{"name": "time", "value": 1e3 * seconds, "unit": "ms"}]),
                {"name": "kernelscope", "value": _basis(candidate), "unit": ""},
            ],
            "objectives": ["time"],
        }
        for candidate, seconds in timed
    ]
    metadata = {"timeunit": "milliseconds", "kernel_name": kernel, "device_name": device}
    return json.dumps({"results": results, "schema_version": "1.0.0", "metadata": metadata}, indent=1)


def tune_arguments(points: Sequence[Mapping[str, Value]]) -> dict[str, Any]:
    """The ``tune_params`` and ``restrictions`` with which ``tune_kernel`` runs just these points."""
    names = list(points[0])
    if odd := [name for name in names if name in SETTINGS]:
        raise ArgumentError(f"Kernel Tuner's parameters are macros, and {odd[0]} is not one.")
    if any(list(point) != names for point in points):
        raise ArgumentError("Kernel Tuner needs a value of every parameter in each configuration.")
    each = (" and ".join(f"{name} == {value!r}" for name, value in point.items()) for point in points)
    return {
        "tune_params": {name: list(dict.fromkeys(point[name] for point in points)) for name in names},
        "restrictions": [" or ".join(f"({text})" for text in each)],
    }


def with_blocks(
    launch: Launch | None, axes: Collection[str], problem_size: Size | None, divisors: Sequence[Divisor]
) -> Launch | None:
    """``block_size_x`` and its kin are the local size, and whole blocks cover ``problem_size``."""
    given = launch or Launch()
    if problem_size is None and any(each is not None for each in divisors):
        raise ArgumentError("grid_div_x, grid_div_y and grid_div_z divide problem_size. Give that too.")
    if problem_size is not None and not (given.global_size is None and given.local_size is None):
        raise ArgumentError("problem_size takes the place of the launch's sizes. Give one or the other.")
    tuned = [axis for axis, name in enumerate(BLOCK_SIZES) if name in axes]
    if problem_size is None and not (tuned and given.local_size is None):
        return launch
    sizes = size_parts(problem_size if problem_size is not None else given.global_size or ())
    if len(sizes) > len(BLOCK_SIZES) or (problem_size is not None and not (sizes and all(map(_is_term, sizes)))):
        raise ArgumentError(f"A size must be one to three numbers or expressions, not {sizes!r}.")
    dimensions = max(len(sizes), max(tuned, default=0) + 1)
    usual = (1, 1, 1) if problem_size is None else _DEFAULT_BLOCK
    block = tuple(BLOCK_SIZES[axis] if axis in tuned else usual[axis] for axis in range(dimensions))
    if problem_size is None:
        return replace(given, local_size=block)
    whole = []
    for axis, (size, width, divisor) in enumerate(zip([*sizes, 1, 1], block, divisors, strict=False)):
        factors = [width if axis in tuned else 1] if divisor is None else _factors(divisor)
        step = "*".join(f"({factor})" for factor in factors) or "1"
        whole.append(f"(({size}) + {step} - 1) / ({step}) * {width}")
    return replace(given, global_size=tuple(whole), local_size=block)


def predefined(axes: Collection[str]) -> list[str]:
    """The macros that Kernel Tuner gives every kernel, as build options."""
    fixed = (f"-D{name}={size}" for name, size in zip(BLOCK_SIZES, _DEFAULT_BLOCK, strict=True) if name not in axes)
    return ["-Dkernel_tuner=1", *fixed]


def _factors(divisor: Divisor) -> list[Any]:
    factors = list(divisor) if isinstance(divisor, list | tuple) else [divisor]
    if not all(map(_is_term, factors)):
        raise ArgumentError(f'A grid divisor must be a list such as ["block_size_x", "tile_size_x"], not {divisor!r}.')
    return factors


def _is_term(value: object) -> bool:
    return isinstance(value, str | numbers.Integral)


def _parsed(text: bytes) -> Any:
    """A cache lacks its last two braces until the run ends."""
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return json.loads(text.removesuffix(b",") + b"}}")


def _t4_time(result: _T4Result) -> Any:
    return next((each.value for each in result.measurements if each.name == "time"), None)


def _fastest(timed: Sequence[tuple[Mapping[str, Value], Any]]) -> list[Mapping[str, Value]]:
    valid = (each for each in timed if isinstance(each[1], int | float) and 0 < each[1] < math.inf)
    return [point for point, _ in sorted(valid, key=lambda each: each[1])]


def _basis(candidate: Candidate) -> str:
    if candidate.is_out:
        return candidate.status
    return (
        f"{'measured' if candidate.measured_seconds else 'modelled'}, {'' if candidate.has_passed else 'not '}checked"
    )
