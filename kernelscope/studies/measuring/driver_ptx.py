"""Analyse the PTX that NVIDIA's driver made of the measured kernels."""

import tempfile
from pathlib import Path

from kernelscope.errors import ArgumentError, BuildError
from kernelscope.ir.job import Job
from kernelscope.records.builds import BuildResult, Entry, Outcome
from kernelscope.records.listing import Signature
from kernelscope.studies.measuring.results import TrialResults
from kernelscope.targets.architecture import find_llvm
from kernelscope.targets.nvidia.assembler import PtxKernel, assemble
from kernelscope.toolchain.runner import Runner

_NOTE = "These figures come from the PTX of NVIDIA's OpenCL driver, not from clang's. It has no source lines."


def driver_entries(results: TrialResults) -> list[Entry]:
    """For each NVIDIA device of the report."""
    if not results.device.is_nvidia:
        raise ArgumentError(f"Only NVIDIA's driver gives PTX, and these kernels ran on {results.device}.")
    entries = [entry for entry in results.report.entries if entry.build.device.target == "nvidia"]
    if not entries:
        raise ArgumentError("The report has no NVIDIA device to assemble the driver's PTX for. Add one to its devices.")
    analysed = []
    for entry in entries:
        kernels = {
            kernel: (row.trial.signatures[kernel], view.ptx)
            for row in results.rows
            for kernel, view in row.trial.views.items()
            if view.ptx and row.trial.variant == entry.variant
        }
        if outcomes := tuple(_assemble(entry, signature, ptx) for signature, ptx in kernels.values()):
            tools = entry.result.compiler.rpartition(", ")[2]
            compiler = f"NVIDIA's driver {results.device.driver}, {tools}"
            digest = entry.result.source_hash
            result = BuildResult(outcomes, compiler, notes=(_NOTE,), kernels=tuple(kernels), source_hash=digest)
            analysed.append(Entry(entry.device, entry.variant, entry.build, result))
    if not analysed:
        raise ArgumentError("The driver built none of the kernels, so there is no PTX. See the messages.")
    return analysed


def _assemble(entry: Entry, signature: Signature, ptx: str) -> Outcome:
    try:
        kernel = PtxKernel.of(entry.build, signature, ptx)
    except BuildError as error:
        return Outcome.failed(signature.name, error)
    with tempfile.TemporaryDirectory(prefix="kernelscope-", ignore_cleanup_errors=True) as folder:
        (found,) = assemble(Job(find_llvm(), entry.build.device.target, Runner(), Path(folder)), entry.build, [kernel])
    return Outcome.failed(signature.name, found) if isinstance(found, BuildError) else Outcome.of(found)
