"""The macros and extensions that a device's own compiler offered, and clang does not."""

from kernelscope.devices.capabilities import Feature, lacking, missing_extensions, predates_evergreen
from kernelscope.records.device import Device

_AMD_EXTENSIONS = {
    "cl_amd_vec3": None,
    "cl_amd_popcnt": None,
    "cl_amd_printf": Feature.PRINTF,
    "cl_amd_fp64": Feature.DOUBLES,
    "cl_amd_media_ops": Feature.MEDIA_OPS,
    "cl_amd_media_ops2": Feature.MEDIA_OPS,
    "cl_ext_atomic_counters_32": Feature.ATOMICS,
}
# Catalyst compiled for these chips as for another.
_ALSO_KNOWN_AS = {"RV740": "RV770", "RV790": "RV770"}


def added_extensions(device: Device) -> list[str]:
    """The extensions that kernelscope provides. Clang would warn about a pragma that enables one."""
    if device.target == "nvidia":
        return []
    missing = lacking(device)
    return [name for name, feature in _AMD_EXTENSIONS.items() if feature not in missing]


def device_flags(device: Device) -> list[str]:
    """Clang's flags that make the preprocessor see this device."""
    has_images = Feature.IMAGES not in lacking(device)
    names = [*added_extensions(device), *_chip_macros(device), *["__IMAGE_SUPPORT__"] * has_images]
    flags = [f"-D{name}=1" for name in names] + [f"-U{name}" for name in missing_extensions(device)]
    if device.target == "terascale" and has_images:
        flags += ["-Xclang", "-cl-ext=+cl_khr_3d_image_writes,+__opencl_c_3d_image_writes,+__opencl_c_images"]
    return [*flags, f"-D__OPENCL_VERSION__={_opencl_version(device)}"]


def _chip_macros(device: Device) -> list[str]:
    if device.target == "nvidia":
        return []
    chips = [chip for chip in (device.codename, _ALSO_KNOWN_AS.get(device.codename, "")) if chip.isalnum()]
    prefixes = ("", "ATI_") if predates_evergreen(device) else ("",)
    return ["__GPU__", *(f"__{prefix}{chip}__" for chip in chips for prefix in prefixes)]


def _opencl_version(device: Device) -> int:
    if device.target == "terascale":
        return 100 if predates_evergreen(device) else 120
    return 300 if device.target == "nvidia" else 200
