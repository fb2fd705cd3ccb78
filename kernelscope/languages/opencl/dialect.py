"""Make the preprocessor see a device as its own compiler did."""

from kernelscope.devices.capabilities import Feature
from kernelscope.languages.program import TargetDescription


def device_flags(target: TargetDescription) -> list[str]:
    dialect, capabilities = target.dialect, target.capabilities
    names = [
        *dialect.extensions,
        *dialect.macros,
        *["__IMAGE_SUPPORT__"] * (Feature.IMAGES not in capabilities.lacking),
    ]
    flags = [f"-D{name}=1" for name in names] + [f"-U{name}" for name in capabilities.missing_extensions]
    return [*flags, *dialect.flags, f"-D__OPENCL_VERSION__={dialect.opencl_version}"]
