"""The dialect of AMD's OpenCL compilers, which its targets share."""

from collections.abc import Sequence

from kernelscope.devices.capabilities import Capabilities, Feature
from kernelscope.languages.program import Dialect

_EXTENSIONS = {
    "cl_amd_vec3": None,
    "cl_amd_popcnt": None,
    "cl_amd_printf": Feature.PRINTF,
    "cl_amd_fp64": Feature.DOUBLES,
    "cl_amd_media_ops": Feature.MEDIA_OPS,
    "cl_amd_media_ops2": Feature.MEDIA_OPS,
    "cl_ext_atomic_counters_32": Feature.ATOMICS,
}
_ALIASES = {
    "popcnt": ("cl_amd_popcnt", "popcount"),
    "counter32_t": ("cl_ext_atomic_counters_32", "volatile __global uint *"),
}


def catalyst_dialect(
    capabilities: Capabilities, version: int, chips: Sequence[str], flags: Sequence[str] = ()
) -> Dialect:
    """Each of ``chips`` that can be a name gets a macro, as in ``__Cypress__``."""
    extensions = [name for name, feature in _EXTENSIONS.items() if feature not in capabilities.lacking]
    macros = ["__GPU__", *(f"__{chip}__" for chip in chips if chip.removeprefix("ATI_").isalnum())]
    aliases = {name: meaning for name, (extension, meaning) in _ALIASES.items() if extension in extensions}
    return Dialect(version, macros, extensions, flags, aliases, "Catalyst")
