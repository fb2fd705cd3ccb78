"""What the configurations are run on, and what that adds to the model's launch."""

import contextlib
import hashlib
import numbers
from collections import ChainMap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from kernelscope.errors import ArgumentError
from kernelscope.execution.runtime.arguments import buffer_array
from kernelscope.execution.runtime.values import size_from_arrays
from kernelscope.records.launch import Launch
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.running.launching import args_taken

_LONG_STEPS = 100_000  # instructions of one work-group, summed over its wavefronts


@dataclass(frozen=True)
class Problem:
    """``variables`` may hold more than the kernel takes, and ``args`` may not."""

    args: Mapping[str, Any] = field(default_factory=dict)
    reference: Any = None
    tolerance: float = 1e-3
    seed: int = 0
    faults_only: bool = False
    variables: Mapping[str, Any] = field(default_factory=dict)
    listed_args: Sequence[Any] | None = None
    """In place of ``args``, in the kernel's order. The reference may then be such a list too, with None for inputs."""

    def for_kernel(self, row: KernelResult) -> "Problem":
        """With the arguments that this kernel takes. Raises ArgumentError for one that it does not."""
        names = [each.name for each in row.listing.signature.arguments]
        if self.listed_args is not None:
            return self._by_name(self.listed_args, names, row).for_kernel(row)
        given = dict(row.launch.args if row.launch else {})
        known = ChainMap(dict(self.args), given, dict(self.variables))
        taken = args_taken(row, known)
        is_alone = len(row.entry.result.kernels) == 1  # or the launch may be for the others too
        if spare := [name for name in (*self.args, *(given if is_alone else ())) if name not in taken]:
            raise ArgumentError(f"{row.kernel} has no argument named {spare[0]!r}. It takes: {', '.join(names)}.")
        return replace(self, args=taken, variables={})

    def _by_name(self, values: Sequence[Any], names: Sequence[str], row: KernelResult) -> "Problem":
        reference, is_listed = self.reference, isinstance(self.reference, list | tuple)
        for what, given in (("args", values), ("reference", reference if is_listed else values)):
            if len(given) != len(names):
                raise ArgumentError(f"{what} has {len(given)} items, and {row.kernel} takes: {', '.join(names)}.")
        if is_listed:
            reference = {name: x for name, x in zip(names, reference, strict=True) if x is not None} or None
        return replace(self, args=dict(zip(names, values, strict=True)), reference=reference, listed_args=None)

    def launch_of(self, row: KernelResult) -> tuple[Launch | None, list[str]]:
        """The row's launch, with the scalars of ``args`` and perhaps the size of its arrays; and a note of that."""
        launch, arguments, notes = row.launch or Launch(), row.listing.signature.arguments, []
        plain = {x.name: self.args.get(x.name) for x in arguments if x.space in ("value", "local")}
        scalars = {
            name: value.item() if isinstance(value, np.generic) else value
            for name, value in plain.items()
            if isinstance(value, numbers.Real) or (isinstance(value, str) and value not in self.args)
        }
        launch = replace(launch, args={**launch.args, **scalars})
        given = [x for x in arguments if x.space == "global" and isinstance(self.args.get(x.name), np.ndarray)]
        if launch.global_size is None and given:
            with contextlib.suppress(ArgumentError):
                size, note = size_from_arrays(str(row.kernel), ((x, buffer_array(x, self.args[x.name])) for x in given))
                launch, notes = replace(launch, global_size=size), [note]
        return (launch if launch != Launch() else None), notes

    @cached_property
    def digest(self) -> str | None:
        """Equal for equal problems. None if a value, such as a function, cannot be told from another."""
        expected = self.reference if isinstance(self.reference, Mapping) else {"": self.reference}
        digest = hashlib.sha256(repr((self.tolerance, self.seed)).encode())
        firsts: dict[int, str] = {}
        for name, value in (*self.args.items(), *((f"={name}", value) for name, value in expected.items())):
            if isinstance(value, np.ndarray) and not value.dtype.hasobject:
                digest.update(repr((name, firsts.setdefault(id(value), name), value.dtype, value.shape)).encode())
                digest.update(value.tobytes())
            elif value is None or isinstance(value, str | numbers.Number):
                digest.update(repr((name, value)).encode())
            else:
                return None
        return digest.hexdigest()


def runs_long(row: KernelResult) -> bool:
    estimate = row.estimate
    return bool(estimate and estimate.wave_executions.sum() * estimate.scenario.group_waves > _LONG_STEPS)
