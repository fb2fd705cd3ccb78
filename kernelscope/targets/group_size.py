"""The work-group size that a kernel is compiled for."""

import math
from dataclasses import dataclass

from kernelscope.errors import BuildError
from kernelscope.records.builds import Build
from kernelscope.records.listing import Signature

DEFAULT_GROUP = 256


@dataclass(frozen=True)
class GroupSize:
    """``origin`` completes "A work-group of 64, which ..."."""

    items: int
    origin: str
    is_assumed: bool = False

    def __str__(self) -> str:
        return f"A work-group of {self.items}, which {self.origin},"


def group_size(build: Build, kernel: Signature) -> GroupSize:
    """The kernel's required size, else the user's, else the default. Too large a one is a BuildError."""
    most = build.device.max_workgroup or DEFAULT_GROUP
    if kernel.required_size:
        size = GroupSize(math.prod(kernel.required_size), "the kernel requires")
    elif build.work_group_size:
        size = GroupSize(build.work_group_size, "you chose")
    else:
        size = GroupSize(min(DEFAULT_GROUP, most), "is assumed without reqd_work_group_size", is_assumed=True)
    if size.items > most:
        raise BuildError("unsupported", f"{size} is larger than the {most} that the {build.device.name} allows.")
    return size
