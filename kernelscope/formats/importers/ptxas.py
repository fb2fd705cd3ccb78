"""What ``ptxas -v`` prints, alone or within the log of nvcc or of NVIDIA's OpenCL driver."""

import re
from functools import partial

from kernelscope.formats.importers.found import FoundKernel
from kernelscope.formats.importers.limits import with_limits
from kernelscope.records.builds import Finding
from kernelscope.records.listing import Figures, Listing, Signature
from kernelscope.targets.nvidia.ptxas_log import Usage, parse_log

_ENTRY = re.compile(r"(?=Compiling entry function '([^']{1,4000})' for '(\w{1,20})')")
_CUT_SHORT = "The log is cut off before this kernel's figures."


def read_ptxas(text: str) -> list[FoundKernel]:
    _, *parts = _ENTRY.split(" ".join(text.split()).replace(" ptxas ", "\nptxas "))
    found = []
    for name, processor, report in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        usage = next((usage for _, usage in parse_log(report)), None)
        listing = Listing(Signature(name), _figures(usage) if usage else Figures())
        failure, findings = (None, _spills(usage)) if usage else (_CUT_SHORT, ())
        found.append(
            FoundKernel("ptxas", partial(with_limits, listing), name, processor, "nvidia", None, failure, findings)
        )
    return found


def _figures(usage: Usage) -> Figures:
    """Spills are reported in bytes, so the number of instructions is known only where there are none."""
    return Figures(
        vgprs=usage.registers,
        scratch_bytes=usage.stack_bytes,
        spill_stores=0 if usage.spill_store_bytes == 0 else None,
        spill_loads=0 if usage.spill_load_bytes == 0 else None,
        lds_bytes=usage.shared_bytes,
    )


def _spills(usage: Usage) -> tuple[Finding, ...]:
    if not (usage.spill_store_bytes or usage.spill_load_bytes):
        return ()
    message = (
        f"ptxas reports {usage.spill_store_bytes} bytes of spill stores and {usage.spill_load_bytes} of spill loads, "
        f"at {usage.registers} registers. Raise the register limit, or keep fewer values live at once."
    )
    return (Finding("spill", message),)
