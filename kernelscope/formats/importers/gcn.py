"""Listings for GCN, CDNA and RDNA: Catalyst's, RGA's, a disassembler's, and LLVM's own assembly."""

import re
from collections.abc import Sequence
from functools import partial

from msgspec import structs

from kernelscope.formats.importers.found import UNNAMED, FoundKernel, llvm_name
from kernelscope.formats.importers.gcn_syntax import Line, Section, split_sections
from kernelscope.formats.importers.limits import with_limits
from kernelscope.records.device import Device
from kernelscope.records.listing import Figures, Instruction, Listing, Scratch, Signature
from kernelscope.targets.amdgcn.assembly import parse_kernels, processor_of
from kernelscope.targets.amdgcn.instructions import parse_code
from kernelscope.targets.amdgcn.opcodes import describe
from kernelscope.targets.counting import with_counts

_TARGET = "amdgcn"
_ARCHITECTURES = {
    "SI": "Tahiti",
    "CI": "Hawaii",
    "VI": "Fiji",
    "GFX9": "gfx900",
    "GFX10": "gfx1010",
    "GFX10_3": "gfx1030",
    "GFX11": "gfx1100",
    "GFX12": "gfx1201",
}
# What first appeared with each generation, newest first.
_SIGNS = (
    ("s_wait_kmcnt", "gfx1201"),
    ("s_delay_alu", "gfx1100"),
    ("v_mfma", "gfx90a"),
    ("exec_lo", "gfx1030"),
    ("global_", "gfx900"),
    ("flat_", "Fiji"),
)
_NAMES = {
    "vgprs": ("NumVgprs", "workitem_vgpr_count", "vgpr_count", "next_free_vgpr"),
    "sgprs": ("TotalNumSgprs", "NumSgprs", "wavefront_sgpr_count", "sgpr_count", "next_free_sgpr"),
    "agprs": ("NumAgprs",),
    "scratch_bytes": ("workitem_private_segment_byte_size", "private_segment_fixed_size", "ScratchSize"),
    "lds_bytes": ("LDSByteSize", "workgroup_group_segment_byte_size", "group_segment_fixed_size"),
    "code_bytes": ("codeLenInByte",),
    "wavefront": ("wave_size",),
}
_DESCRIPTOR = re.compile(r"s\[\d+:\d+\]")
_NUMBERED = re.compile(r"([vs])(\d+)")
_PADDING = ("s_nop", "s_code_end")
_MIN_INSTRUCTIONS = 2
_LLVM_SCRATCH = "s[0:3]"
_NO_FOOTER = "The listing states no register counts, so they are read from the code. Reserved SGPRs are not among them."
_GUESSED_SPILLS = (
    "The listing does not mark spills. Scratch accesses at a fixed address are taken for spills, the rest for arrays."
)


def read_gcn(text: str) -> list[FoundKernel]:
    if "s_" not in text:
        return []
    processor = processor_of(text)
    found = _whole_llvm_kernels(text, processor)
    names = {kernel.name for kernel in found}
    sections = [
        section
        for section in split_sections(text)
        if section.name not in names and _is_kernel(section, among_others=bool(found))
    ]
    return found + [_from_section(each, text if len(sections) == 1 else "", processor) for each in sections]


def _whole_llvm_kernels(text: str, processor: str | None) -> list[FoundKernel]:
    if "@function" not in text:
        return []
    found = []
    for name, kernel in parse_kernels(
        "".join(f"{line.rstrip()}\n" for line in text.split("\n") if line.strip())
    ).items():
        if kernel.code and kernel.figures.vgprs is not None:
            listing = _listing(kernel.code, kernel.figures, text, ())
            for_card = partial(with_limits, listing, cu_mode=kernel.cu_mode)
            found.append(FoundKernel(llvm_name(text), for_card, name, processor, _TARGET, _likely(kernel.code, None)))
    return found


def _is_kernel(section: Section, among_others: bool) -> bool:
    """Whether the section is more than a stray word, and no function that a kernel calls."""
    opcodes = [line.text.split(" ")[0] for line in section.lines if not line.is_label]
    returns = "s_endpgm" not in opcodes and "s_setpc_b64" in opcodes
    known = sum(describe(opcode).kind != "unknown" for opcode in opcodes)
    is_twin = (section.name or "").startswith("__clang_ocl_kern_imp_")
    return known >= _MIN_INSTRUCTIONS and not is_twin and not (returns and (among_others or section.name))


def _from_section(section: Section, text: str, processor: str | None) -> FoundKernel:
    settings, around = section.settings, "\n".join(section.other)
    is_catalyst = "CS Data" in around or bool(re.search(r"(?:NumVgprs|ScratchSize) =", around))
    stated = {figure: next((settings[key] for key in keys if key in settings), None) for figure, keys in _NAMES.items()}
    if is_catalyst and stated["scratch_bytes"]:
        stated["scratch_bytes"] *= 4  # Catalyst counts words where LLVM counts bytes
    lines = list(section.lines)
    while len(lines) > 1 and lines[-1].text.startswith(_PADDING):
        lines.pop()
    instructions = [line for line in lines if not line.is_label]
    code = _with_offsets(parse_code([line.text for line in lines], spills_sgprs=True), instructions)
    notes = []
    if not any("Folded" in line.text for line in lines):
        code = _with_inferred_scratch(code, stated["scratch_bytes"])
        notes += [_GUESSED_SPILLS] if any(each.scratch and not each.scratch_label for each in code) else []
    if stated["vgprs"] is None:
        notes.append(_NO_FOOTER)
        stated |= {"vgprs": _highest(code, "v"), "sgprs": _highest(code, "s")}
    if stated["code_bytes"] is None and all(line.size for line in instructions):
        stated["code_bytes"] = sum(line.size or 0 for line in instructions)
    if stated["wavefront"] is None and any(" exec, " in each.text or " vcc, " in each.text for each in code):
        stated["wavefront"] = 64
    listing = _listing(code, with_counts(structs.replace(Figures(), **stated), code), text, notes)
    is_llvm = any(sign in around for sign in (".amdhsa", "; Kernel info", "; %bb", ".p2align", ".amdgcn_target"))
    tool = "AMD Catalyst" if is_catalyst else llvm_name(around) if is_llvm else "RGA or another disassembler"
    for_card = partial(_for_card, listing, settings.get("COMPUTE_PGM_RSRC2:LDS_SIZE"))
    return FoundKernel(tool, for_card, section.name, processor, _TARGET, _likely(code, section.architecture))


def _listing(code: tuple[Instruction, ...], figures: Figures, text: str, notes: Sequence[str]) -> Listing:
    opcodes = {opcode: describe(opcode).opcode for opcode in dict.fromkeys(each.opcode for each in code)}
    is_lost = any(each.opcode.startswith(("s_branch", "s_cbranch")) and each.target is None for each in code)
    is_partial = is_lost or not any(each.opcode == "s_endpgm" for each in code) or code[-1].falls_through
    return Listing(Signature(UNNAMED), figures, code, opcodes, assembly=text, notes=tuple(notes), partial=is_partial)


def _for_card(listing: Listing, lds_blocks: int | None, device: Device) -> Listing:
    if listing.figures.lds_bytes is None and lds_blocks is not None:
        block = 256 if device.llvm_cpu.startswith("gfx6") else 512
        listing = structs.replace(listing, figures=structs.replace(listing.figures, lds_bytes=lds_blocks * block))
    return with_limits(listing, device)


def _likely(code: Sequence[Instruction], architecture: str | None) -> str:
    text = "\n".join(each.text for each in code)
    return _ARCHITECTURES.get(architecture or "") or next((chip for sign, chip in _SIGNS if sign in text), "Tahiti")


def _highest(code: Sequence[Instruction], file: str) -> int:
    names = (_NUMBERED.match(name) for each in code for name in each.reads + each.writes)
    return max((int(name[2]) + 1 for name in names if name and name[1] == file), default=0)


def _with_offsets(code: tuple[Instruction, ...], lines: Sequence[Line]) -> tuple[Instruction, ...]:
    """A disassembler without labels prints a branch's distance in words, as 16 bits."""
    places = {line.address: index for index, line in enumerate(lines) if line.address is not None}
    resolved = []
    for each, line in zip(code, lines, strict=True):
        distance = each.text.split(" ")[-1]
        if each.opcode.startswith(("s_branch", "s_cbranch")) and line.address is not None and distance.isdecimal():
            words = (int(distance) + 0x8000) % 0x10000 - 0x8000
            each = structs.replace(each, target=places.get(line.address + 4 + 4 * words))
        resolved.append(each)
    return tuple(resolved)


def _with_inferred_scratch(code: Sequence[Instruction], scratch_bytes: int | None) -> tuple[Instruction, ...]:
    """Scratch is one buffer among others. It is the one that is both written and read at fixed addresses."""

    def buffer(each: Instruction) -> str | None:
        found = _DESCRIPTOR.search(each.text) if each.opcode.startswith(("buffer_load", "buffer_store")) else None
        return found[0] if found and "format" not in each.opcode and "addr64" not in each.text else None

    def is_fixed(each: Instruction) -> bool:
        if each.opcode.startswith("scratch_"):
            return each.text.partition(" ")[2].split(", ")[int(each.kind == "fetch") :][:1] == ["off"]
        return "offen" not in each.text and "idxen" not in each.text

    def at_fixed_addresses(kind: str) -> set[str]:
        return {name for each in code if each.kind == kind and is_fixed(each) and (name := buffer(each))}

    stored = at_fixed_addresses("write")
    private = (stored or {_LLVM_SCRATCH}) if scratch_bytes else stored & at_fixed_addresses("fetch")

    def role(each: Instruction) -> Scratch | None:
        if each.scratch_label:
            return each.scratch
        if scratch_bytes == 0 or not (each.opcode.startswith("scratch_") or buffer(each) in private):
            return None
        return "array" if not is_fixed(each) else "spill" if each.kind == "write" else "reload"

    return tuple(structs.replace(each, scratch=role(each)) for each in code)
