"""Check a launch's sizes against the kernel and the device, as clEnqueueNDRangeKernel would."""

import math
from collections.abc import Iterator

from kernelscope.records.launch import local_size_of, resolve_size
from kernelscope.records.listing import Listing
from kernelscope.results.kernel import KernelResult
from kernelscope.studies.findings.flow import barrier_limit
from kernelscope.studies.findings.note import Note

_GROUP, _RESOURCES = "CL_INVALID_WORK_GROUP_SIZE", "CL_OUT_OF_RESOURCES"
_UNEVEN_STANDARDS = {"-cl-std=CL2.0", "-cl-std=CL3.0"}

Shape = tuple[int, ...]


def launch_faults(result: KernelResult) -> Iterator[Note]:
    listing = result.outcome.listing()
    line = listing.signature.line if listing else None
    for error, topic, cause in _faults(result, listing):
        yield Note("invalid-launch", f"The launch would fail with {error}: {cause}", line, topic=topic)


def _faults(result: KernelResult, listing: Listing | None) -> Iterator[tuple[str, str, str]]:
    build, launch = result.build, result.launch
    required = listing.signature.required_size if listing else None
    # A size that is only planned for gives way to the kernel's own; one that is launched does not.
    local = local_size_of(launch, result.variant) if not required or (launch and launch.local_size) else None
    given = launch.global_size if launch else None
    whole = None if given is None else resolve_size(given, result.variant, "The global size")
    if required and local and _padded(local) != required:
        cause = f"the local size is {_text(local)}, but the kernel has reqd_work_group_size{required}."
        yield _GROUP, "required", f"{cause} Launch it with that size, or change the attribute."
    shape = local or required
    items = math.prod(shape) if shape else build.work_group_size
    if items and (most := build.device.max_workgroup) and items > most:
        yield _GROUP, "device", f"a work-group of {items} is more than the {most} that the {build.device.name} allows."
    elif items and listing and (most := barrier_limit(build.device, listing)) and items > most:
        cause = (
            f"on the {build.device.name}, barrier() limits this kernel's work-groups to {most}, and this is {items}."
        )
        yield _GROUP, "barrier", f"{cause} Ask clGetKernelWorkGroupInfo for the limit, not the device."
    elif result.figures["occupancy"] == 0:
        yield _too_much(result)
    if whole and shape:
        yield from _misfits(whole, shape, is_given=local is not None, flags=set(build.options.flags))


def _too_much(result: KernelResult) -> tuple[str, str, str]:
    figures = result.figures
    if (figures["lds_bytes"] or 0) > (figures["max_lds_bytes"] or math.inf):
        cause = f"a work-group needs {figures['lds_bytes']:,} bytes of local memory"
        return _RESOURCES, "local", f"{cause} and may have {figures['max_lds_bytes']:,}."
    cause = f"{figures['work_group_size']} work-items with {figures['vgprs']} registers each do not fit a compute unit."
    return f"{_GROUP} or {_RESOURCES}", "registers", f"{cause} Use a smaller group."


def _misfits(whole: Shape, local: Shape, *, is_given: bool, flags: set[str]) -> Iterator[tuple[str, str, str]]:
    if len(whole) != len(local) and (is_given or math.prod(local[len(whole) :]) > 1):
        cause = (
            f"the global size {_text(whole)} and the local size {_text(local)} have different numbers of dimensions."
        )
        if math.prod(local[len(whole) :]) > 1 or len(local) < len(whole):
            yield _GROUP, "dimensions", f"{cause} Give both the same number."
            return
    if flags & _UNEVEN_STANDARDS and "-cl-uniform-work-group-size" not in flags:
        return
    sizes = list(zip(whole, local, strict=False))
    if any(total % group for total, group in sizes):
        rounded = tuple(-(-total // group) * group for total, group in sizes)
        cause = f"the global size {_text(whole)} is not a multiple of the local size {_text(local[: len(whole)])}."
        yield _GROUP, "multiple", f"{cause} Round it up to {_text(rounded)}, and have the extra work-items do nothing."


def _padded(shape: Shape) -> Shape:
    return (*shape, 1, 1)[:3]


def _text(shape: Shape) -> str:
    return " x ".join(map(str, shape))
