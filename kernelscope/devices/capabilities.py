"""What each device can do, and the refusal that a kernel gets for needing more."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from enum import Enum

from kernelscope.records.base import Frame
from kernelscope.records.builds import Finding, Outcome
from kernelscope.records.device import Device


class Feature(Enum):
    """Something that not every device has. The value completes "The card has no..." in a message."""

    DOUBLES = "doubles"
    HALVES = "half arithmetic"
    IMAGES = "images"
    PRINTF = "printf"
    WIDE_ATOMICS = "64-bit atomics"
    ATOMICS = "atomics"
    BYTE_STORES = "byte stores"
    MEDIA_OPS = "such extension"


@dataclass(frozen=True)
class _Rule:
    holds: Callable[[Device], bool]
    action: str
    """What the kernel does, as in "blur ... on line 3"."""
    elsewhere: str
    """The devices that can."""
    remedy: str
    extensions: tuple[str, ...] = ()


def predates_evergreen(device: Device) -> bool:
    return device.family in ("R600", "R700")


def _is_scalar(device: Device) -> bool:
    return device.target != "terascale"


def _from_evergreen(device: Device) -> bool:
    return not predates_evergreen(device)


_SCALAR_CARDS = "every GCN, RDNA, CDNA and NVIDIA card (Tahiti, gfx1100, H100...)"
_LATER_CARDS = "the HD 5000 series and all later cards (Cypress, Turks, Tahiti, H100...)"
_INT32_ATOMICS = tuple(
    f"cl_khr_{at}_int32_{set_}_atomics" for at in ("global", "local") for set_ in ("base", "extended")
)
_RULES = {
    Feature.DOUBLES: _Rule(
        _is_scalar, "uses double precision", _SCALAR_CARDS, "Use float", ("cl_khr_fp64", "__opencl_c_fp64")
    ),
    Feature.HALVES: _Rule(
        lambda device: device.target == "amdgcn",
        "computes in half precision",
        "GCN, RDNA and CDNA cards (Tahiti, gfx1100...)",
        "Use vload_half and vstore_half",
        ("cl_khr_fp16",),
    ),
    Feature.IMAGES: _Rule(
        lambda device: _from_evergreen(device) and not device.llvm_cpu.startswith(("gfx94", "gfx95")),
        "uses an image",
        "Radeons from the HD 5000 series on and NVIDIA cards (Cypress, Turks, Tahiti, gfx1100, H100...)",
        "Use a buffer",
    ),
    Feature.PRINTF: _Rule(_from_evergreen, "calls printf", _LATER_CARDS, "Write the values to a buffer"),
    Feature.WIDE_ATOMICS: _Rule(
        _is_scalar,
        "uses a 64-bit atomic",
        _SCALAR_CARDS,
        "Use 32-bit atomics",
        ("cl_khr_int64_base_atomics", "cl_khr_int64_extended_atomics"),
    ),
    Feature.ATOMICS: _Rule(
        _from_evergreen, "uses an atomic", _LATER_CARDS, "Give each work-item its own output", _INT32_ATOMICS
    ),
    Feature.BYTE_STORES: _Rule(
        _from_evergreen,
        "stores fewer than 32 bits",
        _LATER_CARDS,
        "Pack the values into a uint or uchar4",
        ("cl_khr_byte_addressable_store",),
    ),
    Feature.MEDIA_OPS: _Rule(
        lambda device: _from_evergreen(device) and device.target != "nvidia",
        "calls a function of cl_amd_media_ops",
        "AMD's cards from the HD 5000 series on (Cypress, Turks, Tahiti, gfx1100...)",
        "Put the call under #ifdef cl_amd_media_ops",
        ("cl_amd_media_ops", "cl_amd_media_ops2"),
    ),
}
_SYNONYMS = {"cl_amd_fp64": Feature.DOUBLES, "cl_amd_printf": Feature.PRINTF, "__IMAGE_SUPPORT__": Feature.IMAGES}


def lacking(device: Device) -> frozenset[Feature]:
    return frozenset(feature for feature, rule in _RULES.items() if not rule.holds(device))


def missing_extensions(device: Device) -> list[str]:
    return [name for rule in _RULES.values() if not rule.holds(device) for name in rule.extensions]


def feature_of(macro: str) -> Feature | None:
    """The feature that a predefined macro announces."""
    return _SYNONYMS.get(macro) or next((key for key, rule in _RULES.items() if macro in rule.extensions), None)


def explain_lack(device: Device, feature: Feature) -> str:
    """Why the device cannot, and which can."""
    reason = f"The {device.name} has no {feature.value}."
    if feature is Feature.DOUBLES and device.fp64:
        reason = (
            f"The {device.name} has doubles, but LLVM generates no code for them on TeraScale: "
            "the limit is the compiler's, not the card's."
        )
    return f"{reason} {_RULES[feature].remedy}, or choose a device that can: {_RULES[feature].elsewhere}."


def refusal(device: Device, kernel: str, uses: Mapping[Feature, Frame | None]) -> Outcome:
    """The outcome of a kernel that uses features which the device lacks, at these places."""
    sentences, findings = [], []
    for feature in (feature for feature in Feature if feature in uses):
        place = uses[feature]
        sentences.append(f"{kernel} {_RULES[feature].action}{on_line(place)}. {explain_lack(device, feature)}")
        if feature is Feature.BYTE_STORES:
            findings.append(Finding("byte-store", sentences[-1], place.line if place and not place.file else None))
    return Outcome(kernel, "unsupported", "\n".join(sentences), findings=tuple(findings))


def on_line(place: Frame | None) -> str:
    if place is None:
        return ""
    return f" on line {place.line}" + (f" of {place.file}" if place.file else "")


def features_refused(message: str) -> list[Feature]:
    """The features that a refusal is about. Each has its own remedy, which tells them apart."""
    return [feature for feature, rule in _RULES.items() if f". {rule.remedy}, or choose a device that can" in message]
