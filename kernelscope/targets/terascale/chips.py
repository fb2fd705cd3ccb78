"""What LLVM calls each chip, and which of libclc's libraries serves it."""

from kernelscope.records.device import Device

_LIBRARIES = {"cypress": "cypress", "cayman": "cayman", "barts": "barts", "turks": "barts", "caicos": "barts"}


def predates_evergreen(device: Device) -> bool:
    return device.family in ("R600", "R700")


def processor(device: Device) -> str:
    """LLVM selects no global load or store before Evergreen, so older chips borrow one with their wavefront."""
    if predates_evergreen(device):
        return "cedar" if device.wavefront == 32 else "juniper"
    return device.llvm_cpu


def libclc_name(device: Device) -> str:
    return f"{_LIBRARIES.get(processor(device), 'cedar')}-r600--"
