"""Check a launch's sizes against the kernel and the device, as clEnqueueNDRangeKernel would."""

import math
from collections.abc import Iterator

from kernelscope.records.grid import grid_faults
from kernelscope.records.launch import local_size_of
from kernelscope.records.listing import Listing
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.flow import barrier_limit
from kernelscope.studies.findings.note import Note

_GROUP, _RESOURCES = "CL_INVALID_WORK_GROUP_SIZE", "CL_OUT_OF_RESOURCES"
_UNEVEN_STANDARDS = {"-cl-std=CL2.0", "-cl-std=CL3.0"}


def launch_faults(result: KernelResult) -> Iterator[Note]:
    listing = result.outcome.listing()
    line = listing.signature.line if listing else None
    for error, topic, cause in _faults(result, listing):
        yield Note("invalid-launch", f"The launch would fail with {error}: {cause}", line, topic=topic)


def _faults(result: KernelResult, listing: Listing | None) -> Iterator[tuple[str, str, str]]:
    build, launch, device = result.build, result.launch, result.build.device
    required = listing.signature.required_size if listing else None
    # A size that is only planned for gives way to the kernel's own; one that is launched does not.
    local = local_size_of(launch, result.variant) if not required or (launch and launch.local_size) else None
    whole = result.global_size
    if not (local or required) and build.work_group_size:
        local, whole = (build.work_group_size,), None  # its shape is unknown
    flags = set(build.options.flags)
    uneven = bool(flags & _UNEVEN_STANDARDS) and "-cl-uniform-work-group-size" not in flags
    limit = (device.name, device.max_workgroup) if device.max_workgroup else None
    faults = list(grid_faults(whole, local, required, limit, may_be_uneven=uneven))
    yield from ((_GROUP, fault.topic, fault.cause) for fault in faults)
    if any(fault.topic == "device" for fault in faults):
        return
    if listing and (most := barrier_limit(device, listing)) and (items := math.prod(local or required or ())) > most:
        cause = f"on the {device.name}, barrier() limits this kernel's work-groups to {most}, and this is {items}."
        yield _GROUP, "barrier", f"{cause} Ask clGetKernelWorkGroupInfo for the limit, not the device."
    elif result.figures["occupancy"] == 0:
        yield _too_much(result)


def _too_much(result: KernelResult) -> tuple[str, str, str]:
    figures = result.figures
    if (figures["lds_bytes"] or 0) > (figures["max_lds_bytes"] or math.inf):
        cause = f"a work-group needs {figures['lds_bytes']:,} bytes of local memory"
        return _RESOURCES, "local", f"{cause} and may have {figures['max_lds_bytes']:,}."
    cause = f"{figures['work_group_size']} work-items with {figures['vgprs']} registers each do not fit a compute unit."
    return f"{_GROUP} or {_RESOURCES}", "registers", f"{cause} Use a smaller group."
