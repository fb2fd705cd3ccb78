"""Images and samplers, as arguments of a kernel."""

from dataclasses import dataclass
from typing import Any, Literal

from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Image:
    """An image whose format a bare array does not settle.

    Attributes:
        pixels: Rows, then columns, then channels. The last axis may be left out for one channel.
        order: OpenCL's channel order without ``CL_``, such as "BGRA". By default R, RG or RGBA.
        normalized: Whether 8-bit and 16-bit integers stand for fractions, as ``read_imagef`` needs.
    """

    pixels: NDArray[Any]
    order: str | None = None
    normalized: bool | None = None


@dataclass(frozen=True)
class Sampler:
    """The value of a ``sampler_t`` argument."""

    normalized: bool = False
    addressing: Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"] = "clamp_to_edge"
    filter: Literal["nearest", "linear"] = "nearest"
