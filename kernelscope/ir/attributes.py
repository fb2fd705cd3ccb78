"""Read and set the attributes of functions."""

from kernelscope.ir.capi import Ref, llvm, sized_text
from kernelscope.ir.module import FUNCTION_INDEX, Module, attribute_kind


def text_attribute(function: Ref, key: str) -> str:
    """The value of an attribute written as ``"key"="value"``; empty if there is none."""
    attribute = llvm.GetStringAttributeAtIndex(function, FUNCTION_INDEX, key.encode(), len(key))
    return sized_text(llvm.GetStringAttributeValue, attribute) if attribute else ""


def set_text_attribute(module: Module, function: Ref, key: str, value: str) -> None:
    attribute = llvm.CreateStringAttribute(module.context, key.encode(), len(key), value.encode(), len(value))
    llvm.AddAttributeAtIndex(function, FUNCTION_INDEX, attribute)


def force_inline(module: Module, function: Ref) -> None:
    for name in ("noinline", "optnone"):
        llvm.RemoveEnumAttributeAtIndex(function, FUNCTION_INDEX, attribute_kind(name))
    always = llvm.CreateEnumAttribute(module.context, attribute_kind("alwaysinline"), 0)
    llvm.AddAttributeAtIndex(function, FUNCTION_INDEX, always)


def has_attribute(function: Ref, name: str) -> bool:
    return bool(llvm.GetEnumAttributeAtIndex(function, FUNCTION_INDEX, attribute_kind(name)))
