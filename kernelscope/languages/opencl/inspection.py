"""What each kernel of a module needs: features, and functions that nobody defines. Runs in a worker."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from kernelscope.devices.capabilities import Feature
from kernelscope.ir.calls import location_of
from kernelscope.ir.capi import Ref, llvm
from kernelscope.ir.kernels import signature_of
from kernelscope.ir.module import DOUBLE_KIND, Module, address_space, element_type, instructions, name_of, operands
from kernelscope.languages.opencl.group_builtins import group_feature
from kernelscope.records.base import Frame
from kernelscope.records.listing import Signature

_HALF_KIND = 1
_SHARED_SPACES = (1, 3)  # global and local
_WORD = 4
_BLOCK_KERNEL = re.compile(r"__\w*_block_invoke[\w.]*_kernel")  # what clang makes of a block that is enqueued
_BUILTINS = {
    Feature.IMAGES: re.compile(r"_Z\d+(read|write|get)_image"),
    Feature.READ_WRITE_IMAGES: re.compile(r"_Z\d+\w+ocl_image\w+_rw"),
    Feature.HALF_BUILTINS: re.compile(r"_Z\d+(?!v(load|store)a?_half)(convert_half|read_imageh|\w+Dh)"),
    Feature.PRINTF: re.compile(r"printf$"),
    Feature.ATOMICS: re.compile(r"_Z\d+atom(ic)?_"),
    Feature.MEDIA_OPS: re.compile(r"_Z\d+amd_"),
}


@dataclass
class Needs:
    """The first location where a kernel uses each feature, and calls each undefined function."""

    signature: Signature
    features: dict[Feature, Frame | None] = field(default_factory=dict)
    undefined: dict[str, Frame | None] = field(default_factory=dict)
    intrinsics: frozenset[str] = frozenset()
    """Those of the whole module."""


def inspect(bitcode: Path, cpu: str, sought: frozenset[Feature]) -> list[Needs]:
    """The needs of each kernel, in the order of the source. With no features ``sought`` it is quick."""
    with Module(bitcode, cpu) as module:
        found = []
        has_undefined = any(_is_undefined(function) for function in module.functions())
        intrinsics = frozenset(name for name in map(name_of, module.functions()) if name.startswith("llvm."))
        for kernel in module.kernels():
            if _BLOCK_KERNEL.fullmatch(name_of(kernel)):
                continue
            needs = Needs(signature_of(module, kernel), intrinsics=intrinsics)
            for instruction, location in _reachable(kernel, None, {kernel}) if sought or has_undefined else ():
                _record(module, needs, instruction, location, sought)
            for feature in sought.intersection(_argument_features(needs.signature)):
                needs.features.setdefault(feature, Frame(needs.signature.line, 0) if needs.signature.line else None)
            found.append(needs)
        return found


def _reachable(function: Ref, call: Ref | None, seen: set[Ref]) -> Iterator[tuple[Ref, Ref]]:
    """Each instruction that may run, with the one whose location stands for it: a library has no lines."""
    has_lines = bool(llvm.GetSubprogram(function))
    for instruction in instructions(function):
        located = instruction if has_lines or call is None else call
        yield instruction, located
        callee = llvm.IsACallInst(instruction) and llvm.IsAFunction(llvm.GetCalledValue(instruction))
        if callee and callee not in seen:
            seen.add(callee)
            yield from _reachable(callee, located, seen)


def _record(module: Module, needs: Needs, instruction: Ref, located: Ref, sought: frozenset[Feature]) -> None:
    callee = llvm.IsACallInst(instruction) and llvm.IsAFunction(llvm.GetCalledValue(instruction))
    called = name_of(callee) if callee and _is_undefined(callee) else ""
    if called and not needs.undefined.get(called):
        needs.undefined[called] = location_of(located)
    for feature in sought.intersection(_features(module, instruction, called)) if sought else ():
        if not needs.features.get(feature):
            needs.features[feature] = location_of(located)


def _is_undefined(function: Ref) -> bool:
    return bool(llvm.IsDeclaration(function) and llvm.GetFirstUse(function)) and not name_of(function).startswith(
        "llvm."
    )


def _features(module: Module, instruction: Ref, called: str) -> Iterator[Feature]:
    kinds = {llvm.GetTypeKind(element_type(value)) for value in (instruction, *operands(instruction))}
    if DOUBLE_KIND in kinds:
        yield Feature.DOUBLES
    if _HALF_KIND in kinds:
        yield Feature.HALVES
    if llvm.IsAAtomicRMWInst(instruction) or llvm.IsAAtomicCmpXchgInst(instruction):
        yield Feature.ATOMICS
    for feature, pattern in _BUILTINS.items():
        if pattern.match(called):
            is_wide = feature is Feature.ATOMICS and llvm.TypeOf(instruction) == module.integer(64)
            yield Feature.WIDE_ATOMICS if is_wide else feature
    if called and (group := group_feature(called)):
        yield group
    if _is_narrow_store(module, instruction):
        yield Feature.BYTE_STORES


def _is_narrow_store(module: Module, instruction: Ref) -> bool:
    if not llvm.IsAStoreInst(instruction):
        return False
    value, pointer = operands(instruction)
    return address_space(pointer) in _SHARED_SPACES and module.size_of(llvm.TypeOf(value)) < _WORD


def _argument_features(signature: Signature) -> Iterator[Feature]:
    for argument in signature.arguments:
        if argument.space == "image":
            yield Feature.IMAGES
        elif argument.type.rstrip("*0123456789") == "double":
            yield Feature.DOUBLES
