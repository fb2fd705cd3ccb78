"""What an NVIDIA card can do, and the OpenCL that its driver offers."""

from kernelscope.devices.capabilities import Capabilities, Feature
from kernelscope.languages.program import Dialect
from kernelscope.records.device import Device


def capabilities_of(device: Device) -> Capabilities:
    return Capabilities(device.name, frozenset([Feature.HALVES, Feature.MEDIA_OPS]))


def dialect_of(device: Device) -> Dialect:
    return Dialect(300)
